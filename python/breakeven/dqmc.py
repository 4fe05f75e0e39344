"""Runs `breakeven dqmc`, and reads its results as NumPy arrays. It needs NumPy and h5py.

results = breakeven.dqmc.run(nx=4, ny=4, U=4, beta=4)
mean, error = results["energy"]
mean, error = results.jackknife(lambda v: v["interaction_energy"] / v["hopping_energy"])
"""

import os
import subprocess
import tempfile
import warnings
from collections.abc import Callable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import h5py
import numpy as np
from numpy.typing import ArrayLike, NDArray

from breakeven import _files

__all__ = ["Estimate", "Results", "load", "run"]

Array = NDArray[np.float64]
Formula = Callable[[Mapping[str, Array]], ArrayLike]
Value = str | float | os.PathLike[str] | Sequence[float]

_NEWEST_FORMAT = 1
_BAD_INPUT = 2


class Estimate(NamedTuple):
    """The error is one standard deviation. Both are NaN where the run gave no estimate."""

    mean: Array
    error: Array


class _Values(Mapping[str, Array]):
    """What a formula sees. It notes the names that are asked for."""

    def __init__(self, results: "Results", value_of: Callable[[str], Array]) -> None:
        self._results, self._value_of = results, value_of
        self.asked: set[str] = set()

    def __getitem__(self, name: str) -> Array:
        path = self._results._path_of(name)
        self.asked.add(path)
        return self._value_of(path).copy()

    def __iter__(self) -> Iterator[str]:
        return iter(self._results)

    def __len__(self) -> int:
        return len(self._results)


class Results(Mapping[str, Estimate]):
    """A run's estimates, by their path in the file: "transforms/spin_zz", or just "energy".

    `data` has every array of the file by its path, such as "tau" and "k_classes/green/k".
    """

    def __init__(self, data: dict[str, Any]) -> None:
        self.data = data
        self._paths = [path.removesuffix("/mean") for path in data if path.endswith("/mean")]

    def _path_of(self, name: str) -> str:
        for path in (name, f"observables/{name}"):
            if f"{path}/mean" in self.data:
                return path
        raise KeyError(name)

    def _stored(self, kind: str, path: str) -> Array:
        if f"{kind}/{path}" not in self.data:
            raise ValueError(
                f"the file has no bins of {path}: it is too old, or they were too many"
            )
        values: Array = self.data[f"{kind}/{path}"]
        return values

    def __getitem__(self, name: str) -> Estimate:
        path = self._path_of(name)
        return Estimate(self.data[f"{path}/mean"], self.data[f"{path}/error"])

    def __iter__(self) -> Iterator[str]:
        return iter(self._paths)

    def __len__(self) -> int:
        return len(self._paths)

    def bins(self, name: str) -> Array:
        """The quantity from each bin alone, with the bin as the first index."""
        return self._stored("bins", self._path_of(name))

    def _changes(self, formula: Formula) -> tuple[Array, Array]:
        """The formula's value, and changes of it whose squares add up to its variance."""

        def evaluate(values: _Values) -> Array:
            return np.asarray(formula(values), np.float64)

        def without(left_out: int) -> Array:
            return evaluate(_Values(self, lambda path: self._stored("jackknife", path)[left_out]))

        def shifted(moved: str) -> Array:
            allowance = self.data[f"allowances/{moved}"]
            return evaluate(
                _Values(
                    self,
                    lambda path: self[path].mean + allowance if path == moved else self[path].mean,
                )
            )

        means = _Values(self, lambda path: self[path].mean)
        mean = evaluate(means)
        sizes = self._stored("bins", "sizes")
        weights = np.sqrt((sizes.sum() / sizes - 1) / len(sizes))
        changes = [weight * (without(k) - mean) for k, weight in enumerate(weights)]
        widened = sorted(path for path in means.asked if f"allowances/{path}" in self.data)
        return mean, np.array(changes + [shifted(path) - mean for path in widened])

    def jackknife(self, formula: Formula) -> Estimate:
        """Estimates a function of the run's quantities, which it takes from its argument by name.

        Where the run widened an error for sectors that it may have missed, that is carried along.
        """
        mean, changes = self._changes(formula)
        return Estimate(mean[()], np.sqrt(np.sum(changes**2, axis=0)))

    def covariance(self, formula: str | Formula) -> Array:
        """Between the elements along the last axis, such as τ, of a quantity or of a formula."""
        changes = self._changes(
            (lambda values: values[formula]) if isinstance(formula, str) else formula
        )[1]
        return np.asarray(np.einsum("b...i,b...j->...ij", changes, changes))


def load(path: str | os.PathLike[str]) -> Results:
    """Reads a run's OFILE.h5."""
    data: dict[str, Any] = {}

    def read(name: str, item: object) -> None:
        if isinstance(item, h5py.Dataset):
            data[name] = (item.asstr() if h5py.check_string_dtype(item.dtype) else item)[()]

    if Path(path).is_file() and not h5py.is_hdf5(path):
        raise ValueError(f"{path} is not an HDF5 file; load takes a run's OFILE.h5")
    with h5py.File(path, "r") as file:
        file.visititems(read)
    if data.get("kind") != "dqmc":
        raise ValueError(f"{path} does not hold the results of breakeven dqmc")
    if data["format"] > _NEWEST_FORMAT:
        raise ValueError(f"{path} has format {data['format']}; upgrade breakeven")
    return Results(data)


def _as_text(value: Value) -> str:
    if isinstance(value, str | os.PathLike):
        return f'"{os.fspath(value)}"'
    return ", ".join(str(number + 0) for number in np.ravel(value).tolist())


def run(
    input: str | os.PathLike[str] | None = None,
    *,
    walkers: int | None = None,
    device: str = "auto",
    ofile: str | os.PathLike[str] | None = None,
    **keys: Value,
) -> Results:
    """Simulates the model of the input file and the keys, which override it.

    Files are kept only with `ofile`, and an unfinished run of that name is then resumed. Bad input
    raises ValueError, and any other failure RuntimeError. The run's notes and warnings go to
    the `warnings` module.
    """
    with tempfile.TemporaryDirectory(prefix="breakeven-dqmc-") as folder:
        prefix = os.fspath(ofile) if ofile else f"{folder}/run"
        command = [str(_files.command()), "dqmc", "--quiet", "--no-mpi", f"--device={device}"]
        command += [] if walkers is None else [f"--walkers={walkers}"]
        command += [
            f"--set={key}={_as_text(value)}" for key, value in (keys | {"ofile": prefix}).items()
        ]
        command += ["--", os.fspath(input) if input else os.devnull]
        done = subprocess.run(command, capture_output=True, text=True, errors="replace")
        if done.returncode != 0:
            raise (ValueError if done.returncode == _BAD_INPUT else RuntimeError)(
                done.stderr.strip() or f"breakeven dqmc ended with status {done.returncode}"
            )
        for line in done.stderr.splitlines():
            warnings.warn(line.removeprefix("breakeven: ").removeprefix("warning: "), stacklevel=2)
        return load(f"{prefix}.h5")
