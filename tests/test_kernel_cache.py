"""The compiled kernels in other processes: with an old or an unwritable cache, after a fork, and on another CPU."""

import os
import platform
import subprocess
import sys
from pathlib import Path

import pytest

import interpretabnet

KERNEL = """
from typing import Annotated, NamedTuple
from interpretabnet.kernels.runtime import Array, Threaded
from helper import value

class Room(NamedTuple):
    out: Annotated[Array, "values"]

@Threaded
def fill(task: int, scratch: Array, a: Room) -> None:
    a.out[task] = value()
"""
HELPER = """
from interpretabnet.kernels.vectors import kernel
from settings.constants import BASE

@kernel
def value():
    return BASE + {}
"""
UPGRADES = """
import importlib, sys, unittest.mock, numba, torch
from pathlib import Path

def run(base, added):
    Path("settings/constants.py").write_text(f"BASE = {base}")
    Path("helper.py").write_text(sys.argv[1].format(added))
    for name in ("settings.constants", "helper", "toy"):
        sys.modules.pop(name, None)
    importlib.invalidate_caches()
    fill = importlib.import_module("toy").fill
    fill(1, (0, 0), [out := torch.zeros(1)])
    return int(out), fill.compiled.cache_hits

sys.dont_write_bytecode = True
assert [run(10, 1), run(10, 1), run(10, 2), run(20, 2)] == [(11, 0), (11, 1), (12, 0), (22, 0)]
for path in Path("cache").rglob("*.nbi"):
    path.write_text("damaged")
assert run(10, 1) == (11, 0)
for step in ("_CacheLocator.ensure_cache_path", "IndexDataCacheFile.save"):
    with unittest.mock.patch(f"numba.core.caching.{step}", side_effect=OSError("No space left on device")):
        assert run(30, 1) == (31, 0)
"""
ELSEWHERE = """
import multiprocessing, numba.core.event, numpy as np, torch
from small import classifier, table

torch.set_num_threads(3)  # their parts do not end where vectors do
X = table(300)[0]
model = classifier(max_epochs=1, n_d=16, n_members=20).fit(X, np.arange(300) % 7)
order = np.random.default_rng(0).permutation(len(X))
for method in (model.predict_proba, model.embed, lambda rows: model.explain(rows).importance.to_numpy()):
    assert np.array_equal(method(X.iloc[order]), method(X)[order])
    assert np.array_equal(method(X[77:78]), method(X)[77:78])

def serve():
    with numba.core.event.install_recorder("numba:compiler_lock") as compiled:
        assert np.array_equal(model.predict_proba(X), expected) and not compiled.buffer

if "fork" in multiprocessing.get_all_start_methods():
    expected = model.predict_proba(X)
    (worker := multiprocessing.get_context("fork").Process(target=serve)).start()
    worker.join()
    assert worker.exitcode == 0
"""
UNUSED = """
import os, torch, interpretabnet.kernels.backend

torch.set_num_threads(3)
if not os.fork():
    os._exit(torch.get_num_threads())
assert os.waitstatus_to_exitcode(os.wait()[1]) == 3
"""
UNCOMPILED = """
import sys, numba
from small import classifier, table

if sys.argv[1] == "broken":
    del numba.cfunc
X, _, y = table()
assert classifier().fit(X, y).score(X, y) > 0.85
"""


def python(folder, *arguments, **variables):
    variables["PYTHONPATH"] = str(Path(interpretabnet.__file__).parents[1])
    command = [sys.executable, "-c", *arguments]
    done = subprocess.run(command, cwd=folder, env=os.environ | variables, capture_output=True, text=True, timeout=300)
    assert done.returncode == 0, done.stderr
    return done.stderr


def test_the_cache_follows_helpers_and_constants_and_never_fails_a_run(tmp_path):
    (tmp_path / "settings").mkdir()
    (tmp_path / "toy.py").write_text(KERNEL)
    said = python(tmp_path, UPGRADES, HELPER, NUMBA_CACHE_DIR=str(tmp_path / "cache"))
    assert said.count("is compiling") == 1


@pytest.mark.skipif(platform.machine() not in ("x86_64", "AMD64"), reason="The settings name x86 CPUs.")
def test_a_row_is_alike_in_any_place_under_avx2_and_a_forked_worker_compiles_nothing():
    """OpenBLAS's code for Haswell and Zen rounds the rows at the edges of a tile differently."""
    avx2 = {"OPENBLAS_CORETYPE": "Haswell", "MKL_ENABLE_INSTRUCTIONS": "AVX2", "ATEN_CPU_CAPABILITY": "avx2"}
    python(Path(__file__).parent, ELSEWHERE, OMP_WAIT_POLICY="passive", **avx2)


def test_without_a_compiler_the_pytorch_code_runs():
    assert python(Path(__file__).parent, UNCOMPILED, "broken").count("SlowBackendWarning") == 1


@pytest.mark.skipif(not hasattr(os, "fork"), reason="There is no fork.")
def test_importing_leaves_forks_their_threads_and_a_fit_needs_no_jit():
    python(Path(__file__).parent, UNUSED + UNCOMPILED, "whole", NUMBA_DISABLE_JIT="1")
