"""task=planted: judging methods without labels, by planting change in the user's own corpus."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from semtorch.change.planting import Planter, average_precision, shuffle_dates
from semtorch.change.scores.from_texts import TextScorer
from semtorch.change.table import SIGNIFICANT
from semtorch.corpus.corpus import Corpus
from semtorch.errors import SemtorchError
from semtorch.models.interface import TrainSettings
from semtorch.models.registry import STATIC_MODELS
from semtorch.run.pipeline import fit, plan_scoring
from semtorch.tasks.comparing import log, model_settings, open_periods, split_keywords, telling_steps
from semtorch.tasks.results import Result

PLANTED_USES = (100, 3000)
_PAIRS = 30
_LEAST_PAIRS = 5
_SHARE = 0.5
_BANDS = ((40, 100), (100, 300), (300, 1000), (1000, 3000), (3000, 30_000))
_BAND_SHARES = (1.0, 0.5, 0.25, 0.1)
_MOSTLY_FOUND = 0.8


def planted(data: Any = None, models: str | Sequence[str] | None = None, **keywords: Any) -> Result:
    """`data` is a run, or anything that `semtorch.train` takes, and so are the keywords."""
    keywords, of_models = split_keywords(keywords)
    corpus, settings = open_periods(data, keywords)
    asked = model_settings(settings, models or STATIC_MODELS, of_models)
    methods = {name: replace(each, model=each.model.on_tokens_alone()) for name, each in asked.items()}
    bench = Bench(corpus, settings, methods)
    with telling_steps(settings):
        checks = bench.checks()
        limits = bench.detection_limits()
        table = bench.compare_methods()
    best = table.iloc[0]
    smallest = limits[limits["found"] >= _MOSTLY_FOUND].groupby("uses", sort=False)["share"].min()
    metrics = {"best_model": best["model"], "best_score": best["score"], "average_precision": best["mean"], **checks}
    metrics["planted_words"] = bench.planted_words
    metrics["smallest_share_found"] = smallest.reindex(limits["uses"].unique()).to_dict()
    lines = [
        f"Average precision at finding {bench.planted_words} half-swapped words; seeds is a correlation.",
        f"Best on this corpus: model={best['model']}, ranked by {best['score']}.",
        "\nShare of planted words with q <= .05, by the word's uses and the share of them that was swapped:",
        limits.pivot_table("found", "uses", "share", sort=False).to_string(float_format="{:.2f}".format),
        "\nChecks:",
        *(f"  {name.replace('_', ' ')}: {value:.3g}" for name, value in checks.items()),
    ]
    if any(methods[name].model != asked[name].model for name in methods):
        lines.append("\nChange is planted in the words and not in their parses, so the models ran without those.")
    return Result("planted", metrics, table, {"detection": limits}, conclusion="\n".join(lines))


def found_share(table: pd.DataFrame, words: list[str]) -> float:
    """The share of the words that are significant; NaN if nothing was tested."""
    if not words or table["q_value"].isna().all():
        return np.nan
    return table["word"][table["q_value"] <= SIGNIFICANT].isin(words).sum() / len(words)


class Bench:
    def __init__(self, corpus: Corpus, settings: TrainSettings, methods: dict[str, TrainSettings]) -> None:
        self.corpus = corpus
        self.settings = settings
        self.methods = methods
        self.planted_words = 0  # in the last comparison of methods
        self.random = np.random.default_rng(settings.seed)
        periods = np.arange(len(corpus.periods))
        self.later = periods >= len(periods) // 2
        self.ramp = periods / periods[-1]

    def planter(self, shuffled: bool = True) -> Planter:
        corpus = shuffle_dates(self.corpus, self.random) if shuffled else self.corpus
        return Planter(corpus, self.random, self.settings.change.min_count)

    def pairs(self, planter: Planter) -> np.ndarray:
        """In a small vocabulary, fewer pairs, so that most words stay as they were."""
        pairs = planter.pairs(int(np.clip(planter.free.sum() // 30, _LEAST_PAIRS, _PAIRS)), *PLANTED_USES)
        if len(pairs) < _LEAST_PAIRS:
            raise SemtorchError("Too few words have 100 to 3,000 uses to plant change in. Use more text.")
        return pairs

    def scorer(self, corpus: Corpus, seed: int) -> TextScorer:
        return plan_scoring(corpus, replace(self.settings, seed=seed, change=replace(self.settings.change, words=None)))

    def test(self, corpus: Corpus, source: np.ndarray | None = None) -> pd.DataFrame:
        """With each document's `source`, 0 or 1, the test is within those too."""
        scorer = self.scorer(corpus, self.settings.seed)
        if source is not None:
            own = scorer.design.strata
            scorer.design.strata = source + (0 if own is None else 2 * own)
        return scorer.test()

    def score(self, corpus: Corpus, seed: int) -> dict[str, pd.DataFrame]:
        """Each model's table of changes."""
        scorer = self.scorer(corpus, seed)
        return {
            name: scorer.score(fit(corpus, replace(settings, seed=seed)).vectors).table
            for name, settings in self.methods.items()
        }

    def checks(self) -> dict[str, float]:
        log.info("Shuffling dates, and planting decoys.")
        null = self.test(shuffle_dates(self.corpus, self.random))
        planter = self.planter()
        changed, thinned, mixed = (self.pairs(planter) for _ in range(3))
        planter.swap(changed, _SHARE * self.later)
        planter.thin(thinned, 0.5 * self.later)
        # A second source, which uses some words in its own way, grows from a tenth of the documents to most of them.
        source = (
            self.random.random(len(planter.corpus.document_period))
            < np.where(self.later, 0.7, 0.1)[planter.corpus.document_period]
        )
        planter.swap(mixed, np.array([0, 1]), source)
        corpus = planter.planted()
        plain = self.test(corpus)
        within = self.test(corpus, source)
        return {
            "shuffled_dates_share_p_below_05": (null["p_value"].dropna() < 0.05).mean(),
            "shuffled_dates_significant_words": found_share(null, list(null["word"])) * len(null),
            "frequency_decoys_significant": found_share(plain, planter.names(thinned)),
            "source_mix_decoys_significant": found_share(plain, planter.names(mixed)),
            "source_mix_decoys_significant_within_source": found_share(within, planter.names(mixed)),
        }

    def detection_limits(self) -> pd.DataFrame:
        rows = []
        for share in _BAND_SHARES:
            log.info("Swapping %.0f%% of the uses of words of every frequency.", 100 * share)
            planter = self.planter()
            bands = {f"{low}-{high}": planter.pairs(_PAIRS // len(_BANDS), low, high) for low, high in _BANDS}
            planter.swap(np.concatenate(list(bands.values())), share * self.later)
            table = self.test(planter.planted())
            rows += [
                {"uses": band, "share": share, "words": pairs.size, "found": found_share(table, planter.names(pairs))}
                for band, pairs in bands.items()
                if pairs.size
            ]
        return pd.DataFrame(rows)

    def compare_methods(self) -> pd.DataFrame:
        scenarios = {"abrupt": (True, self.later), "gradual": (True, self.ramp), "real_dates": (False, self.later)}
        if len(self.later) == 2 or not self.corpus.ordered:  # it takes three periods for a change to be gradual
            del scenarios["gradual"]
        rows: dict[tuple[str, str], dict[str, float]] = {}
        for scenario, (shuffled, course) in scenarios.items():
            log.info("Training %s: %s.", ", ".join(self.methods), scenario.replace("_", " "))
            planter = self.planter(shuffled)
            pairs = self.pairs(planter)
            planter.swap(pairs, _SHARE * course)
            self.planted_words = pairs.size
            tables = self.score(planter.planted(), self.settings.seed)
            for model, table in tables.items():
                by_cosine = table.sort_values("cosine_distance", ascending=False)
                for score, ranked in (("change", table), ("cosine_distance", by_cosine)):
                    rows.setdefault((model, score), {})[scenario] = average_precision(
                        list(ranked["word"]), planter.names(pairs)
                    )
        log.info("Training again with another seed.")
        again = self.score(planter.planted(), self.settings.seed + 1)
        for (model, score), row in rows.items():
            first, second = (table[model].set_index("word")[score] for table in (tables, again))
            row |= {"mean": float(np.mean(list(row.values()))), "seeds": first.corr(second, "spearman")}
        table = pd.DataFrame.from_dict(rows, orient="index").rename_axis(["model", "score"]).reset_index()
        return table.sort_values("mean", ascending=False, kind="stable", ignore_index=True)
