"""Build the package from the facts in settings.ini."""

from configparser import ConfigParser
from pathlib import Path

from setuptools import find_packages, setup
from setuptools.command.sdist import sdist

parser = ConfigParser()
parser.read("settings.ini", encoding="utf-8")
settings = parser["DEFAULT"]


class SdistWithSettings(sdist):
    """A source archive that carries settings.ini, without which this file cannot run."""

    def make_release_tree(self, base_dir: str, files: list[str]) -> None:
        super().make_release_tree(base_dir, [*files, "settings.ini"])


setup(
    name=settings["lib_name"],
    version=settings["version"],
    description=settings["description"],
    long_description=Path("README.md").read_text(encoding="utf-8"),
    long_description_content_type="text/markdown",
    author=settings["author"],
    keywords=settings["keywords"],
    license="Apache-2.0",
    python_requires=f">={settings['min_python']}",
    packages=find_packages(include=["interpretabnet", "interpretabnet.*"]),
    package_data={"interpretabnet": ["py.typed", "data/*", "report/*.html"]},
    install_requires=settings["requirements"].split(),
    extras_require={
        key.removeprefix("extra_"): value.split() for key, value in settings.items() if key.startswith("extra_")
    },
    entry_points={
        "console_scripts": ["interpretabnet=interpretabnet.cli:main"],
        "nbdev": ["interpretabnet=interpretabnet._modidx:d"],
    },
    cmdclass={"sdist": SdistWithSettings},
)
