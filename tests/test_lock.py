"""The development lock pins everything that the package, its extras and the checks ask for."""

from configparser import ConfigParser
from pathlib import Path

from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

ROOT = Path(__file__).parents[1]


def lines(name):
    return [text for line in (ROOT / name).read_text().splitlines() if (text := line.partition("#")[0].strip())]


def test_the_lock_meets_every_requirement():
    pins = {canonicalize_name(name): pin for name, pin in (line.split("==") for line in lines("requirements-dev.lock"))}
    settings = ConfigParser()
    settings.read(ROOT / "settings.ini", encoding="utf-8")
    declared = " ".join(v for key, v in settings["DEFAULT"].items() if key.startswith(("requirements", "extra_")))
    unmet = [
        str(wanted)
        for wanted in map(Requirement, [*declared.split(), *lines("requirements-dev.in")])
        if not (pin := pins.get(canonicalize_name(wanted.name))) or pin not in wanted.specifier
    ]
    assert not unmet, "Run `make lock`."
