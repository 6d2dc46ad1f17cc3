"""Our module and DataModule under a researcher's own Trainer, and Lightning's parts under ours."""

import sys

import numpy as np
import pandas as pd
import pytest
import pytorch_lightning as pl
import torch
from pytorch_lightning.loggers import CSVLogger

import semtorch
from semtorch import SemtorchError
from semtorch.lightning import CorpusDataModule, SkipGramModule, WordPairs
from semtorch.models.skipgram.plan import Plan
from semtorch.tasks.similarity import similarity
from tests.corpora import QUICK, corpus_of, write
from tests.test_hydra import PAIRS
from tests.test_training import interrupt_at

pytestmark = pytest.mark.filterwarnings("ignore::lightning_fabric.utilities.warnings.PossibleUserWarning")


@pytest.fixture(autouse=True)
def several_steps_in_an_epoch(monkeypatch, tmp_path):
    monkeypatch.setattr("semtorch.models.skipgram.plan.STEP_TOKENS", 20_000)
    monkeypatch.chdir(tmp_path)
    yield
    torch.use_deterministic_algorithms(False)


def fit(corpus_file, model="joint", ckpt_path=None, accelerator="cpu", **options):
    module = SkipGramModule(model, dim=16, sample=0)
    trainer = pl.Trainer(accelerator=accelerator, devices=1, enable_progress_bar=False, **options)
    trainer.fit(module, CorpusDataModule(corpus_file, period="10y"), ckpt_path=ckpt_path)
    return module, trainer


def table_of(module):
    return np.concatenate([vectors.vectors for vectors in module.vectors().values()])


@pytest.mark.parametrize("model", ["joint", "sgns"])
def test_an_own_trainer_gives_the_bits_of_train(corpus_file, model):
    module, trainer = fit(corpus_file, model, max_epochs=5, deterministic=True)
    run = semtorch.train(corpus_file, model=model, period="10y", reproducible=True, **QUICK)
    assert trainer.current_epoch == 5 and table_of(module).tobytes() == run.vectors.table.tobytes()


@pytest.mark.parametrize("accelerator", ["cpu", pytest.param("gpu", marks=pytest.mark.gpu)])
def test_an_own_trainers_checkpoint_opens_as_a_module_and_as_a_run(corpus_file, accelerator):
    module, trainer = fit(corpus_file, accelerator=accelerator, max_epochs=5)
    path = trainer.checkpoint_callback.best_model_path
    loaded, run = SkipGramModule.load_from_checkpoint(path), semtorch.load(path)
    assert table_of(loaded).tobytes() == table_of(module).tobytes() == run.vectors.table.tobytes()
    assert loaded.hparams["dim"] == 16 and run.changes()["word"][0] == "mouse"
    with pytest.raises(SemtorchError, match="another corpus or other periods"):
        pl.Trainer(max_epochs=1).fit(loaded, CorpusDataModule(corpus_file, period="5y"))


@pytest.mark.parametrize("step", [2, 3, 4])
def test_an_own_trainer_resumes_inside_an_epoch_and_at_its_end(corpus_file, step):
    saving = pl.callbacks.ModelCheckpoint("saved", "{step}", every_n_train_steps=1, save_top_k=-1)
    unbroken = fit(corpus_file, max_epochs=3, deterministic=True, callbacks=[saving])[0]
    resumed = fit(corpus_file, ckpt_path=f"saved/step={step}.ckpt", max_epochs=3, deterministic=True)[0]
    assert unbroken.plan.steps_per_epoch == 3 and table_of(resumed).tobytes() == table_of(unbroken).tobytes()


def test_a_checkpoint_never_makes_us_import_what_it_names(saved_run):
    checkpoint = torch.load(saved_run.path / "checkpoints/last.ckpt", weights_only=True)
    checkpoint["hyper_parameters"]["_instantiator"] = "this.s"
    torch.save(checkpoint, "named.ckpt")
    assert list(SkipGramModule.load_from_checkpoint("named.ckpt").vectors()) == saved_run.periods
    assert "this" not in sys.modules


def test_the_curve_is_what_a_logger_gets_and_outlives_a_stop(corpus_file, tmp_path, monkeypatch):
    pairs = write(tmp_path, "pairs.csv", PAIRS)
    settings = {"model": "sgns", "period": "10y", "reproducible": True, "callbacks": WordPairs(pairs), **QUICK}
    run = semtorch.train(corpus_file, logger=CSVLogger("logs", version=0), **settings)
    curve, logged = run.training_curve(), pd.read_csv("logs/lightning_logs/version_0/metrics.csv")
    figures = ["loss", "learning_rate", "spearman"]
    pd.testing.assert_frame_equal(curve[figures], logged[figures], rtol=1e-5)
    assert curve.dropna()["epoch"].tolist() == [1, 2, 3, 4, 5] and curve["loss"].iloc[-1] < curve["loss"][0]
    assert run.metrics["spearman"] == pytest.approx(similarity(run, pairs).metrics["spearman"])

    interrupt_at(monkeypatch, 5)
    with pytest.raises(KeyboardInterrupt):
        semtorch.train(corpus_file, out="run", **settings)
    semtorch.train(corpus_file, out="run", **settings)
    pd.testing.assert_frame_equal(semtorch.load("run").training_curve()[figures], curve[figures], rtol=1e-4)


def test_both_orders_of_separate_models_have_the_same_steps(corpus_file):
    plan = Plan(corpus_of(corpus_file, period="10y"), 3, 1, False)
    by_epoch = {stretch.key: stretch.blocks.tolist() for stretch in map(plan.stretch, range(len(plan)))}
    plan.by_epoch = False
    assert by_epoch == {step: plan.stretch(step).blocks.tolist() for step in range(len(plan))}


def test_a_loaded_module_trains_on_for_the_trainers_epochs(corpus_file):
    first = fit(corpus_file, max_epochs=2)[1].checkpoint_callback.best_model_path
    module = SkipGramModule.load_from_checkpoint(first, learning_rate=0.001)
    trainer = pl.Trainer(max_epochs=4, devices=1, enable_progress_bar=False)
    trainer.fit(module, CorpusDataModule(corpus_file, period="10y"), ckpt_path=first)
    assert module.curve[-1]["epoch"] == 4 and module.curve[-1]["learning_rate"] < 0.001


def test_what_the_kernel_cannot_do_is_refused(corpus_file):
    with pytest.raises(SemtorchError, match="precision"):
        fit(corpus_file, max_epochs=1, precision="64-true")
    with pytest.raises(SemtorchError, match="no logger"):
        semtorch.train(corpus_file, callbacks=pl.callbacks.LearningRateMonitor(), **QUICK)


def test_callbacks_see_the_real_rate_and_an_early_stop_is_told(corpus_file):
    monitor = pl.callbacks.LearningRateMonitor("step")
    stopping = pl.callbacks.EarlyStopping("loss", min_delta=9, patience=1)
    run = semtorch.train(corpus_file, callbacks=[monitor, stopping], logger=CSVLogger("logs"), **QUICK)
    assert monitor.lrs["lr-SGD"] == pytest.approx(0.025 * (1 - np.arange(6) / 15), abs=2e-4)
    assert "stopped early after 2 of 5 epochs" in run.methods()
