"""Adds a stage's results to the run.jsonl beside them, with where and when they were measured."""

from __future__ import annotations

import argparse
import json
from dataclasses import asdict, dataclass
from datetime import datetime, timezone
from pathlib import Path
from typing import Any

from timing import describe_machine


@dataclass(frozen=True)
class Record:
    stage: str
    commit: str
    date: str
    # Hosts of one kind describe themselves alike, so this is a part of the kernel's boot ID.
    host: str
    machine: list[str]
    seconds: int | None
    result: Any

    def line(self) -> str:
        return json.dumps(asdict(self), separators=(",", ":"), ensure_ascii=False) + "\n"


def read_records(path: Path) -> list[Record]:
    return [Record(**json.loads(line)) for line in path.read_text().splitlines()]


def result_in(path: Path) -> Any:
    """The file is that of a stage of headline.py, or of `breakeven bench`."""
    document = json.loads(path.read_text())
    return document["results" if document["kind"] == "bench" else path.stem]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("results", type=Path, help="STAGE.json")
    parser.add_argument("commit", help="the commit that was built")
    parser.add_argument("seconds", type=int, help="how long the stage took")
    options = parser.parse_args()
    record = Record(
        stage=options.results.stem,
        commit=options.commit,
        date=datetime.now(timezone.utc).date().isoformat(),
        host=Path("/proc/sys/kernel/random/boot_id").read_text()[:8],
        machine=describe_machine(),
        seconds=options.seconds,
        result=result_in(options.results),
    )
    with options.results.with_name("run.jsonl").open("a") as run:
        run.write(record.line())


if __name__ == "__main__":
    main()
