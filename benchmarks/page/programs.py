"""The figures of the whole programs, which the table, the plot and the README share."""

from __future__ import annotations

from dataclasses import dataclass
from statistics import geometric_mean, median
from typing import Any


@dataclass(frozen=True)
class Program:
    name: str
    plain: float
    breakeven: float
    gain: float
    port: float | None
    blas_share: float
    limit: str


def ranked(result: Any) -> list[Program]:
    """The program that gains most comes first."""
    programs = (
        Program(
            name,
            median(row["plain"]),
            median(row["breakeven"]),
            row["ratio"],
            median(row["port"]) if row["port"] else None,
            median(row["blas_share"]),
            row["limit"],
        )
        for name, row in result["rows"].items()
    )
    return sorted(programs, key=lambda program: -program.gain)


def mean_gain(programs: list[Program]) -> float:
    return geometric_mean(program.gain for program in programs)


def mean_bound(programs: list[Program]) -> float:
    """The mean gain if BLAS and LAPACK took no time."""
    return geometric_mean(program.gain / (1 - program.blas_share) for program in programs)


def port_gains(programs: list[Program]) -> list[float]:
    return [program.plain / program.port for program in programs if program.port]
