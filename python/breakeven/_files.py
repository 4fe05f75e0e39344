"""Finds the command and the drop-in."""

from pathlib import Path


def root() -> Path:
    """The nearest folder above the package that has them: an environment, or a build folder."""
    package = Path(__file__).resolve().parent
    for folder in package.parents:
        if (folder / "bin/breakeven").is_file() and (folder / "lib/breakeven-worker").is_file():
            return folder
    raise RuntimeError(f"no folder above {package} has bin/breakeven; install it with pip")


def command() -> Path:
    return root() / "bin/breakeven"
