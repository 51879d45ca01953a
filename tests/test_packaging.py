"""The package installs from a wheel and from git, and works elsewhere with only its run-time requirements."""

import os
import shutil
import subprocess
import sys
import sysconfig
import venv
from configparser import ConfigParser
from importlib.metadata import distribution
from pathlib import Path

import pytest
from packaging.requirements import Requirement

ROOT = Path(__file__).parents[1]
pytestmark = pytest.mark.skipif(not (shutil.which("git") and (ROOT / ".git").exists()), reason="needs a git checkout")


def run(*command, cwd):
    """Run a command that cannot see the checkout through PYTHONPATH, and return what it prints."""
    env = {name: value for name, value in os.environ.items() if name != "PYTHONPATH" and not name.startswith("GIT_")}
    done = subprocess.run(command, cwd=cwd, env=env, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def required(requirements, extras=()):
    """The installed distributions that these requirements bring in, directly or not."""
    for requirement in map(Requirement, requirements):
        if not requirement.marker or any(requirement.marker.evaluate({"extra": extra}) for extra in ("", *extras)):
            yield (found := distribution(requirement.name))
            yield from required(found.requires or [], requirement.extras)


def install(source, folder):
    """Install `source` into a new environment that has links to the run-time requirements alone; return its folder."""
    venv.create(folder, symlinks=True)
    site = Path(sysconfig.get_path("purelib", "venv", {"base": folder}))
    options = ["--no-index", "--no-deps", "--no-build-isolation", "--target", site]
    run(sys.executable, "-m", "pip", "install", *options, source, cwd=folder)
    settings = ConfigParser()
    settings.read(ROOT / "settings.ini", encoding="utf-8")
    for found in {each.name: each for each in required(settings["DEFAULT"]["requirements"].split())}.values():
        for name in {line.split(",")[0].split("/")[0] for line in found.read_text("RECORD").splitlines()}:
            if name != "__pycache__" and not (site / name).exists():
                (site / name).symlink_to(found.locate_file(name))
    return folder


@pytest.fixture(scope="module")
def repository(tmp_path_factory):
    """The working tree as a clone would have it, committed to a new repository."""
    folder = tmp_path_factory.mktemp("repository")
    for name in run("git", "ls-files", "-z", "--cached", "--others", "--exclude-standard", cwd=ROOT).split("\0"):
        if (ROOT / name).is_file():
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(ROOT / name, folder / name)
    author = ["-c", "user.name=test", "-c", "user.email=test@example.org", "-c", "commit.gpgsign=false"]
    for command in (["init"], ["add", "."], [*author, "commit", "-m", "Test"]):
        run("git", *command, cwd=folder)
    return folder


@pytest.fixture(scope="module")
def from_wheel(repository, tmp_path_factory):
    """The wheel is built from the source archive, so both must be complete."""
    run(sys.executable, "-m", "build", "--no-isolation", cwd=repository)
    (wheel,) = repository.glob("dist/*.whl")
    return install(wheel, tmp_path_factory.mktemp("wheel"))


@pytest.fixture(scope="module")
def from_git(repository, tmp_path_factory):
    return install(f"git+{repository.as_uri()}", tmp_path_factory.mktemp("git"))


@pytest.fixture(params=["from_wheel", "from_git"])
def environment(request):
    return request.getfixturevalue(request.param)


def contents(package):
    files = (path for path in package.rglob("*") if path.is_file() and "__pycache__" not in path.parts)
    return {path.relative_to(package): path.read_bytes() for path in files}


def test_every_file_of_the_package_is_installed(environment, repository):
    (installed,) = environment.glob("lib/*/site-packages/interpretabnet")
    assert contents(installed) == contents(repository / "interpretabnet")


def test_it_imports_and_loads_its_table_without_the_tooling(environment):
    script = """
import sys
from importlib.util import find_spec

import interpretabnet
from interpretabnet.datasets import load_credit

assert interpretabnet.__file__.startswith(sys.prefix)
assert not [name for name in ("nbdev", "fastcore", "IPython", "papermill", "matplotlib", "lightgbm") if find_spec(name)]
print(load_credit()[0].shape)
"""
    assert run(environment / "bin/python", "-c", script, cwd=environment).strip() == "(30000, 23)"


def test_it_fits_and_explains_without_the_tooling(from_wheel):
    """Once only: a fresh install compiles its kernels, and both installs hold the same files."""
    script = """
from interpretabnet import InterpreTabNetClassifier
from interpretabnet.datasets import load_credit

X, y = (part[:300] for part in load_credit())
model = InterpreTabNetClassifier(n_members=2, max_epochs=2, random_state=0, verbose=0).fit(X, y)
print(model.predict_proba(X).shape, model.explain(X).importance.shape)
"""
    assert run(from_wheel / "bin/python", "-c", script, cwd=from_wheel).strip() == "(300, 2) (300, 23)"
