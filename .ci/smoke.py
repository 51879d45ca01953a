"""Run notebooks at the smoke budget, each in a process of its own.

Starting papermill, a kernel and the libraries takes several times as long as a smoke run. So the processes are forked
from one that has imported the libraries.
"""

import multiprocessing
import sys
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

from execnb.nbio import read_nb
from execnb.shell import CaptureShell

LIBRARIES = ["execnb.shell", "interpretabnet", "lightgbm", "seaborn", "sklearn.ensemble", "torch._dynamo"]


def smoke(path: Path) -> bool:
    """Whether every cell runs, with the parameters set where papermill would set them."""
    start, shell, notebook = time.monotonic(), CaptureShell(), read_nb(path)
    (parameters,) = (cell for cell in notebook.cells if "parameters" in cell.metadata.get("tags", []))
    with tempfile.TemporaryDirectory() as folder:
        parameters.source += f"\nbudget, out_dir = 'smoke', {folder!r}"
        try:
            shell.run_all(notebook, exc_stop=True)
        except BaseException:  # a cell that exits has failed too
            print(shell.prettytb(fname=path), file=sys.stderr)
            return False
    print(f"{path.name}: {time.monotonic() - start:.0f} secs", flush=True)
    return True


if __name__ == "__main__":
    jobs, *names = sys.argv[1:]
    context = multiprocessing.get_context("forkserver")
    context.set_forkserver_preload(LIBRARIES)
    with ProcessPoolExecutor(int(jobs), context, max_tasks_per_child=1) as pool:
        passed = list(pool.map(smoke, map(Path, names)))
    sys.exit(0 if passed and all(passed) else 1)
