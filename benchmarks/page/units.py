"""How the page writes numbers and tables."""

from __future__ import annotations

import math
from collections.abc import Iterable, Sequence


def number(value: float, digits: int = 3) -> str:
    """Rounds to so many significant digits, and writes no exponent."""
    if not math.isfinite(value):
        raise ValueError(f"a figure is {value}")
    rounded = float(f"{value:.{digits}g}")
    decimals = max(0, digits - 1 - math.floor(math.log10(abs(rounded)))) if rounded else 0
    return f"{rounded:,.{decimals}f}".replace("-", "−")


def duration(seconds: float, digits: int = 3) -> str:
    for unit, size in ("s", 1), ("ms", 1e-3), ("µs", 1e-6):
        if abs(seconds) >= size:
            return f"{number(seconds / size, digits)} {unit}"
    return f"{number(seconds * 1e9, digits)} ns"


def times(ratio: float) -> str:
    return f"{ratio:.2f}×" if 0.1 <= ratio < 1 else f"{number(ratio)}×"


def percent(share: float) -> str:
    return f"{round(100 * share)}%".replace("-", "−")


def pair(before: float, after: float) -> list[str]:
    """The cells for two times, and for the speed-up from the first to the second."""
    return [duration(before), duration(after), times(before / after)]


def table(
    heading: Sequence[object], rows: Iterable[Sequence[object]], text_columns: int = 1
) -> str:
    """The columns after the first `text_columns` hold numbers."""
    rule = ["---" if i < text_columns else "---:" for i in range(len(heading))]
    return "\n".join(f"| {' | '.join(map(str, row))} |" for row in [heading, rule, *rows])
