import os
import subprocess
import sys
import time
from dataclasses import replace
from functools import cache
from pathlib import Path

import pytest
import torch
from torch.nn.functional import logsigmoid

import semtorch
from semtorch import SemtorchError, compute
from semtorch.models.skipgram.kernels import choice, cpu, reference
from semtorch.models.skipgram.kernels.choice import choose_kernel, positions_per_second
from semtorch.models.skipgram.kernels.contract import NO_ROW, TILE
from tests.kernel_cases import SHAPES, assert_matches_reference, check_triton, random_case


def run_python(*arguments, **environment):
    root = Path(__file__).parents[1]
    subprocess.run([sys.executable, *arguments], cwd=root, env=os.environ | environment, check=True)


def test_the_reference_takes_a_gradient_step_on_the_stated_loss():
    weights, windows = random_case(20, 3, 4, 3 * TILE - 5)
    inputs, outputs = (table.double().requires_grad_() for table in weights[:2])
    loss, pairs = 0, 0
    for position, row in enumerate(windows.input_rows.tolist()):
        for context, target in enumerate(windows.output_rows.tolist()):
            near = 0 < abs(context - position) <= windows.radii[position]
            if near and row != NO_ROW and windows.sentences[context] == windows.sentences[position]:
                noise = outputs[windows.negatives[position // TILE]] @ inputs[row]
                loss -= logsigmoid(inputs[row] @ outputs[target]) + windows.negative_weight * logsigmoid(-noise).sum()
                pairs += 1
    loss.backward()

    totals = reference.train_windows(weights, windows, (0.03, 0.01), lanes=3)
    assert totals.tolist() == pytest.approx([loss.item(), pairs], rel=1e-5)
    for got, start, damping in zip(weights[:2], (inputs, outputs), weights[2:], strict=True):
        torch.testing.assert_close(got, (start - 0.02 * damping[:, None] * start.grad).float())


@pytest.mark.parametrize("shape", SHAPES)
def test_numba_matches_the_reference(shape):
    assert_matches_reference(cpu.train_windows, *random_case(*shape), tolerance=1e-3)


def test_numba_matches_the_reference_without_wide_vectors_or_a_writable_cache():
    script = (
        "from numba.core import caching; caching.CacheImpl._locator_classes.clear();"
        "from tests.kernel_cases import *; from semtorch.models.skipgram.kernels import cpu;"
        "assert_matches_reference(cpu.train_windows, *random_case(*SHAPES[0]), 1e-3)"
    )
    run_python("-c", script, NUMBA_CPU_NAME="generic")


def test_triton_matches_the_reference_in_the_interpreter():
    pytest.importorskip("triton")
    run_python("-m", "tests.kernel_cases", TRITON_INTERPRET="1")


@pytest.mark.parametrize("width", [112, 304])
def test_triton_compiles_for_sm_90(width):
    triton = pytest.importorskip("triton")
    from triton.backends.compiler import GPUTarget
    from triton.compiler import ASTSource

    from semtorch.models.skipgram.kernels import gpu

    constants = gpu.launch_settings(width, 5, 15)
    options = {name: constants.pop(name) for name in ("num_warps", "num_stages")}
    kinds = ["*fp32"] * 4 + ["*i32"] * 3 + ["*u8", "*i32", "*fp32"] + ["i32"] * 3 + ["fp32"] * 3
    signature = dict(zip(gpu.train_lane.arg_names, kinds + ["constexpr"] * len(constants), strict=True))
    kernel = triton.compile(ASTSource(gpu.train_lane, signature, constants), GPUTarget("cuda", 90, 32), options)
    assert kernel.asm["cubin"]
    assert "relaxed.add" in kernel.asm["ptx"]


@pytest.mark.gpu
def test_triton_matches_the_reference_on_the_gpu():
    check_triton("cuda")


@pytest.mark.gpu
def test_a_gpu_is_used_when_there_is_one():
    assert choose_kernel("auto", "auto", 2, False, 16, 5, 15).name == "triton"
    assert choose_kernel("auto", "auto", 2, True, 16, 5, 15).name == "numba"


def test_a_broken_kernel_gives_way_to_the_next(monkeypatch, caplog):
    assert str(choose_kernel("cpu", "auto", 2, False, 16, 5, 15)) == "numba kernel, 2 CPU threads"
    monkeypatch.setattr(cpu, "train_windows", lambda *_: 1 / 0)
    assert choose_kernel("cpu", "auto", 2, False, 16, 5, 15).name == "reference"
    assert "numba kernel does not work" in caplog.text
    with pytest.raises(SemtorchError, match="ZeroDivisionError"):
        choose_kernel("cpu", "numba", 2, False, 16, 5, 15)


@pytest.mark.skipif(torch.cuda.is_available(), reason="this GPU works")
def test_a_gpu_that_torch_has_no_code_for_is_used_for_nothing(monkeypatch, corpus_file, capsys):
    monkeypatch.setattr(torch.cuda, "is_available", lambda: True)
    monkeypatch.setattr(compute, "_cuda_fault", cache(compute._cuda_fault.__wrapped__))
    run = semtorch.train(corpus_file, model="svd", dim=8, progress=False)
    assert run.changes()["q_value"][0] <= 0.05 and capsys.readouterr().out.count("cannot use this GPU") == 1
    assert choose_kernel("auto", "auto", 2, False, 16, 5, 15).name == "numba"
    with pytest.raises(SemtorchError, match=r"cannot use this GPU.*trainer\.accelerator=cpu"):
        semtorch.train(corpus_file, accelerator="gpu")


def test_a_trial_tells_a_fast_kernel_from_a_slow_one():
    fast, slow = (choose_kernel("cpu", name, 1, False, 64, 5, 15) for name in ("numba", "reference"))
    calls = []
    slow = replace(slow, train_windows=lambda *case: calls.append(time.sleep(0.5)) or torch.zeros(2))
    assert positions_per_second(fast, 64, 5, 15) > positions_per_second(slow, 64, 5, 15) > 0 and len(calls) == 2


@pytest.mark.gpu
def test_without_tensor_cores_the_fastest_kernel_in_a_trial_is_taken(monkeypatch):
    monkeypatch.setattr(choice, "_TENSOR_CORES", (99, 0))
    assert choose_kernel("auto", "auto", 2, False, 112, 5, 15).name == "triton"
    monkeypatch.setattr(choice, "positions_per_second", lambda kernel, *_: kernel.name == "numba")
    assert choose_kernel("auto", "auto", 2, False, 112, 5, 15).name == "numba"
