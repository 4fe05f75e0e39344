"""The account, as data and as a table."""

from __future__ import annotations

import html
import json
import os
import tempfile
from pathlib import Path
from typing import Any

from breakeven import _drop_in

_HEADINGS = ("routine", "size", "route", "calls", "time", "plain", "note")
_NUMBERS = _HEADINGS[3:6]
_NOTES = {"gpu_note": "GPU", "numpy_note": "NumPy"}
_MOST_ROWS = 10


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


def _saved(entry: dict[str, Any]) -> float:
    """By a row or by the whole account, whether measured or predicted."""
    return float(sum(value for key, value in entry.items() if key.endswith("saved_seconds")))


def _nesting(row: dict[str, Any]) -> str:
    percent = round(100 * row.get("nested_seconds", 0) / (row["seconds"] or 1))
    return "nested" if percent >= 100 else f"{percent}% nested" if percent > 0 else ""


def _cells(row: dict[str, Any]) -> tuple[str, ...]:
    sizes = "x".join(map(str, row.get("sizes", [row["size_class"]]))) or "-"
    return (
        row["routine"],
        "up to " * row.get("sizes_vary", False) + sizes,
        row["route"],
        str(row["count"]),
        "~" * row["sampled"] + _say(row["seconds"]),
        _say(max(row["seconds"] + _saved(row), 0)) if _saved(row) else "-",
        "; ".join(filter(None, [_nesting(row), row["reason"]])),
    )


def _exchange(function: str, given: dict[str, Any] | None = None) -> Account:
    """Calls a function of the drop-in that writes an account to a file, which may hold one."""
    with tempfile.NamedTemporaryFile("w") as file:
        json.dump(given, file)
        file.flush()
        _drop_in.call(function, os.fsencode(file.name))
        return Account(json.loads(Path(file.name).read_bytes()))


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
        if self.get("oversubscribed") or earlier.get("oversubscribed"):
            recent.update(oversubscribed=True, overhead_seconds=0.0)
            for entry in recent, *recent["calls"]:
                entry.update({key: 0.0 for key in entry if key.endswith("saved_seconds")})
        recent.pop("verdict", None)
        recent.pop("limit", None)
        return _exchange("be_python_judge_account", recent) if _drop_in.is_loaded() else recent

    def _head(self) -> list[str]:
        saved = _saved(self)
        totals = (
            f"{_say(self['wall_seconds'])} wall time, "
            f"{_say(self['blas_seconds'])} in BLAS and LAPACK"
        )
        if saved:
            totals += f", an estimated {_say(abs(saved))} {'lost' if saved < 0 else 'saved'}"
        return [self["verdict"], totals] if "verdict" in self else [totals]

    def _longest(self) -> list[dict[str, Any]]:
        return sorted(self["calls"], key=lambda row: -row["seconds"])[:_MOST_ROWS]

    def _rows(self) -> list[tuple[str, ...]]:
        return [_cells(row) for row in self._longest()]

    def _notes(self) -> list[str]:
        shown = self._longest()
        hidden = len(self["calls"]) - len(shown)
        notes = {
            "plain: an estimate of the time without breakeven": any(map(_saved, shown)),
            "nested: called by another routine, whose time includes it": any(map(_nesting, shown)),
            "~ from a sample of the calls": any(row["sampled"] for row in shown),
            f'{hidden} more in breakeven.account()["calls"]': hidden > 0,
        }
        due = [note for note, is_due in notes.items() if is_due]
        return due + [f"{label}: {self[key]}" for key, label in _NOTES.items() if key in self]

    def __str__(self) -> str:
        rows = [_HEADINGS, *self._rows()]
        formats = [
            f"{'>' if column[0] in _NUMBERS else '<'}{max(map(len, column))}"
            for column in zip(*rows, strict=True)
        ]
        lines = ["  ".join(map(format, row, formats)).rstrip() for row in rows]
        return "\n".join([*self._head(), *lines, *self._notes()])

    def _repr_pretty_(self, printer: Any, _is_cycle: bool) -> None:
        printer.text(str(self))

    def _repr_html_(self) -> str:
        def tags(tag: str, texts: tuple[str, ...] | list[str]) -> str:
            return "".join(f"<{tag}>{html.escape(text)}</{tag}>" for text in texts)

        body = "".join(f"<tr>{tags('td', row)}</tr>" for row in self._rows())
        table = (
            f"<table><thead><tr>{tags('th', _HEADINGS)}</tr></thead><tbody>{body}</tbody></table>"
        )
        return tags("p", self._head()) + table + tags("p", self._notes())


def account() -> Account:
    """Every call since breakeven was switched on, in this process and the others of its job."""
    if not _drop_in.is_loaded():
        raise RuntimeError("breakeven is off; call breakeven.install() first")
    return _exchange("be_python_write_account")
