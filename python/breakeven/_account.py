"""The account, as data and as a table."""

from __future__ import annotations

import html
import json
import tempfile
from typing import Any

from breakeven import _drop_in

_HEADINGS = ("routine", "size", "route", "calls", "time", "saved", "predicted", "why on the CPU")
_NUMBERS = _HEADINGS[3:7]
_NOTES = {"gpu_note": "GPU", "numpy_note": "NumPy"}
_TIMES = ("seconds", "saved_seconds", "predicted_saved_seconds")


def _say(seconds: float) -> str:
    for unit, size in ("s", 1), ("ms", 1e-3), ("us", 1e-6):
        if abs(seconds) >= size:
            return f"{seconds / size:.{0 if abs(seconds) >= 100 * size else 2}f} {unit}"
    return f"{seconds * 1e9:.0f} ns"


def _kind_of(row: dict[str, Any]) -> tuple[str, ...]:
    return row["routine"], row["size_class"], row["route"], row["reason"]


def _less(later: dict[str, Any], earlier: dict[str, Any]) -> dict[str, Any]:
    sums = (key for key in later if key.endswith(("count", "seconds", "bytes")))
    return later | {key: later[key] - earlier.get(key, 0) for key in sums}


class Account(dict[str, Any]):
    """What `breakeven run --report` writes, as a dict. It prints as a table."""

    def since(self, earlier: Account) -> Account:
        """The account of what has happened between an earlier one and this."""
        rows = {_kind_of(row): row for row in earlier["calls"]}
        calls = [_less(row, rows.get(_kind_of(row), {})) for row in self["calls"]]
        recent = Account(_less(self, earlier), calls=[row for row in calls if row["count"] > 0])
        # A time that comes from samples is an estimate, which later samples may lower.
        for row in recent["calls"]:
            row["seconds"] = max(row["seconds"], 0.0)
        recent["blas_seconds"] = max(recent["blas_seconds"], 0.0)
        recent.pop("verdict", None)
        return recent

    def _totals(self) -> str:
        saved = self["saved_seconds"]
        return (
            f"{_say(self['wall_seconds'])} wall time, {_say(self['blas_seconds'])} in BLAS, "
            f"{_say(abs(saved))} {'lost' if saved < 0 else 'saved'}"
        )

    def _rows(self) -> list[tuple[str, ...]]:
        rows = []
        for row in self["calls"]:
            *place, reason = _kind_of(row)
            time, *savings = (_say(row[key]) if row[key] else "-" for key in _TIMES)
            rows.append((*place, str(row["count"]), "~" * row["sampled"] + time, *savings, reason))
        return rows

    def _notes(self) -> list[str]:
        notes = [f"{label}: {self[key]}" for key, label in _NOTES.items() if key in self]
        if any(row["sampled"] for row in self["calls"]):
            notes.insert(0, "~ from a sample of the calls")
        return notes + ([self["verdict"]] if "verdict" in self else [])

    def __str__(self) -> str:
        rows = [_HEADINGS, *self._rows()]
        formats = [
            f"{'>' if column[0] in _NUMBERS else '<'}{max(map(len, column))}"
            for column in zip(*rows, strict=True)
        ]
        lines = ["  ".join(map(format, row, formats)).rstrip() for row in rows]
        return "\n".join([self._totals(), *lines, *self._notes()])

    def _repr_pretty_(self, printer: Any, _is_cycle: bool) -> None:
        printer.text(str(self))

    def _repr_html_(self) -> str:
        def tags(tag: str, texts: tuple[str, ...] | list[str]) -> str:
            return "".join(f"<{tag}>{html.escape(text)}</{tag}>" for text in texts)

        body = "".join(f"<tr>{tags('td', row)}</tr>" for row in self._rows())
        table = (
            f"<table><thead><tr>{tags('th', _HEADINGS)}</tr></thead><tbody>{body}</tbody></table>"
        )
        return tags("p", [self._totals()]) + table + tags("p", self._notes())


def account() -> Account:
    """Every call since breakeven was switched on, in this process and the others of its job."""
    if not _drop_in.is_loaded():
        raise RuntimeError("breakeven is off; call breakeven.install() first")
    with tempfile.TemporaryFile() as file:
        _drop_in.call("be_python_write_account", b"/proc/self/fd/%d" % file.fileno())
        file.seek(0)
        return Account(json.load(file))
