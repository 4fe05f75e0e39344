"""Makes docs/speed.md, its plot and the README's figures from docs/results/run.jsonl."""

from __future__ import annotations

import argparse
import dataclasses
import re
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

from page.plot import plot
from page.tables import FURTHER_TABLES, TABLES, headline, host_variation
from page.units import table
from records import Record, read_records

ROOT = Path(__file__).resolve().parent.parent
TEMPLATE = Path(__file__).resolve().parent / "page/template.md"
RUN = Path("docs/results/run.jsonl")
HOSTS = Path("docs/results/two_hosts.jsonl")
README_FIGURES = re.compile(r"(?s)(?<=<!-- benchmarks/figures.py -->\n).*?(?=<!-- end -->)")
NAME = re.compile(r"(?m)^\{(\w+)\}$")
# No table shows these keys, or the phases of a sweep, and they are much of a run's bytes.
UNUSED_KEYS = {"account", "plain_output", "choices", "phase_seconds"}
UNUSED_KEYS |= {"suite", "status", "note", "samples", "spread"}

Run = Mapping[str, Record]


def compact(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: compact(item) for key, item in value.items() if key not in UNUSED_KEYS}
    if isinstance(value, list):
        return [compact(item) for item in value if not (isinstance(item, dict) and "phase" in item)]
    return float(f"{value:.4g}") if isinstance(value, float) else value


def keep(records: Iterable[Record]) -> list[Record]:
    """The last record of each stage that has a table."""
    last = {record.stage: record for record in records}
    kept = (last[stage] for stage in TABLES if stage in last)
    return [dataclasses.replace(record, result=compact(record.result)) for record in kept]


def machine_of(record: Record) -> str:
    parts = {line.split()[0]: line.split(maxsplit=1)[1] for line in record.machine}
    cpu = re.sub(r"\(R\)| Processor| usable.*|\d+ of ", "", parts["CPU"])
    blas = re.sub(r" (NO_\w+|DYNAMIC_ARCH|MAX_THREADS=\d+)", "", parts["BLAS"])
    gpu = "no GPU" if "none usable" in parts["GPU"] else parts["GPU"].split(",")[0]
    return f"{gpu}; {cpu}; {blas}"


def separate_runs(records: Iterable[Record]) -> list[list[Record]]:
    """One run is one commit on one host."""
    runs: dict[tuple[str, str], list[Record]] = {}
    for record in records:
        runs.setdefault((record.commit, record.host), []).append(record)
    return list(runs.values())


def origin(run: Run) -> str:
    runs = separate_runs(run.values())
    if len(runs) == 1:
        first = runs[0][0]
        return (
            f"All figures come from one run, at commit `{first.commit}` on {first.date}. "
            f"The GPU, the CPU and the BLAS were: {machine_of(first)}."
        )
    rows = (
        [", ".join(f"`{r.stage}`" for r in each), each[0].commit, each[0].date, machine_of(each[0])]
        for each in runs
    )
    return (
        f"**The sections come from {len(runs)} different runs,** so do not compare a figure of one "
        "section with a figure of another. Each section names its stage.\n\n"
        + table(["Stages", "Commit", "Date", "Machine"], rows, text_columns=4)
    )


def speed_page(run: Run, hosts: list[Record]) -> str:
    """Each {name} in the template stands for a table. A section that lacks one is left out."""

    def text_of(name: str) -> str:
        stage, function = FURTHER_TABLES.get(name) or (name, TABLES[name])
        return function(run[stage].result) if stage in run else ""

    texts = {name: text_of(name) for name in [*TABLES, *FURTHER_TABLES]}
    texts |= {"origin": origin(run), "hosts": host_variation(hosts, run.get("gemm"))}
    sections = re.split(r"(?m)^(?=## )", TEMPLATE.read_text())
    page = "".join(part for part in sections if all(map(texts.__getitem__, NAME.findall(part))))
    return NAME.sub(lambda match: texts[match[1]], page).rstrip() + "\n"


def readme(text: str, run: Run) -> str:
    figures, records = headline(run)
    machine = machine_of(run["programs"])
    if len(separate_runs(records)) == 1:
        source = f"These figures come from one run ({machine})."
    else:
        source = f"These figures come from several runs. The programs' machine was: {machine}."
    figures += f"\n\n{source} [Speed](docs/speed.md) has the method and more figures, "
    figures += "and says how much hosts vary.\n"
    text, count = README_FIGURES.subn(lambda _: figures, text)
    if count != 1:
        raise SystemExit("README.md must mark one place for its figures")
    return text


def generated_files(root: Path, kept: list[Record]) -> dict[Path, str]:
    run = {record.stage: record for record in kept}
    if "programs" not in run:
        raise SystemExit("the run lacks the stage `programs`, which gives the README's headline")
    return {
        root / "docs/speed.md": speed_page(run, read_records(root / HOSTS)),
        root / "docs/results/programs.svg": plot(run["programs"].result),
        root / "README.md": readme((root / "README.md").read_text(), run),
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "runs",
        nargs="*",
        type=Path,
        metavar="RUN",
        help="a run.jsonl from scripts/gpu-check; together they replace the kept run",
    )
    parser.add_argument("--root", type=Path, default=ROOT, help="the checkout to write to")
    options = parser.parse_args()
    try:
        paths = options.runs or [options.root / RUN]
        kept = keep(record for path in paths for record in read_records(path))
    except (OSError, ValueError, TypeError) as error:
        raise SystemExit(f"cannot read a run: {error}") from error
    files = generated_files(options.root, kept)
    files[options.root / RUN] = "".join(record.line() for record in kept)
    for path, text in files.items():
        path.write_text(text)
    if missing := [stage for stage in TABLES if stage not in {record.stage for record in kept}]:
        print("The page has no section for:", *missing)


if __name__ == "__main__":
    main()
