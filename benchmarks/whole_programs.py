"""Times each program in programs/ from start to exit, plain and under `run`."""

from __future__ import annotations

import argparse
import json
import math
import re
import statistics
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from dataclasses import asdict, dataclass, field
from pathlib import Path

from routines import read_libraries
from timing import BUILD, Result, add_pair_options, output_of, positive_integer, time_process, under

FOLDER = Path(__file__).resolve().parent / "programs"
SOURCES = {
    path.stem: path for path in sorted(FOLDER.iterdir()) if path.suffix in (".py", ".c", ".f90")
}
TOLERANCE = 1e-6
# These compute in single precision, or stop an optimiser long before rounding would.
LOOSER = {"neural_network": 1e-3, "logistic_regression": 1e-4, "gaussian_process": 1e-4}
MEDIAN_ERROR_GOAL, LARGEST_ERROR_GOAL = 0.2, 0.4


@dataclass
class Row:
    plain: list[float] = field(default_factory=list)
    breakeven: list[float] = field(default_factory=list)
    ratio: float = math.nan
    largest_difference: float = 0.0
    peak_bytes: dict[str, int] = field(default_factory=dict)
    plain_output: str = ""
    # From the accounts: the share of the wall time that is in BLAS and LAPACK, and the last limit.
    blas_share: list[float] = field(default_factory=list)
    limit: str = ""
    port: list[float] = field(default_factory=list)
    port_failure: str | None = None
    # Of `run --profile` with the GPU hidden: the time and its range, and its error against `run`.
    predicted: list[float] = field(default_factory=list)
    predicted_ranges: list[tuple[float, float]] = field(default_factory=list)
    prediction_error: float | None = None


def command_of(name: str, scale: float) -> list[str]:
    if SOURCES[name].suffix == ".py":
        return [sys.executable, str(SOURCES[name]), str(scale)]
    return [str(BUILD / "bin" / f"program_{name}"), str(scale)]


def port_of(name: str, scale: float) -> list[str]:
    return [sys.executable, str(FOLDER.parent / "ports" / f"{name}_port.py"), str(scale)]


def results_in(output: str) -> list[tuple[str, float]]:
    """Each line is a label, and then a number."""
    lines = (line.rpartition(" ") for line in output.splitlines())
    return [(label.strip(), float(number)) for label, _, number in lines]


def compare(plain_output: str, our_output: str, tolerance: float, way: str = "under run") -> float:
    """The largest relative difference. Raises ValueError unless the results agree."""
    plain, ours = results_in(plain_output), results_in(our_output)
    if not plain or [label for label, _ in plain] != [label for label, _ in ours]:
        raise ValueError(f"it printed {plain_output!r} plain, and {our_output!r} {way}")
    differences = []
    for (label, expected), (_, found) in zip(plain, ours, strict=True):
        differences.append(abs(found - expected) / max(abs(expected), sys.float_info.min))
        if not differences[-1] <= tolerance:
            raise ValueError(f"{label} is {expected} plain, and {found} {way}")
    return max(differences)


def imports_of(names: list[str]) -> str:
    texts = (SOURCES[name].read_text() for name in names if SOURCES[name].suffix == ".py")
    return "\n".join(re.findall(r"^(?:import|from) .*", "\n".join(texts), re.MULTILINE))


def account_path(name: str, pair: int) -> Path:
    return Path("accounts", f"{name}.{pair}.json")


def warm_ports(names: list[str], scale: float) -> None:
    """A port's first run compiles CuPy's kernels. Those runs are not timed, so they may overlap."""

    def warm(name: str) -> None:
        subprocess.run(port_of(name, scale), capture_output=True, check=False)

    with ThreadPoolExecutor(8) as pool:
        list(pool.map(warm, names))


def time_port(name: str, scale: float, row: Row) -> None:
    """As often as the program. A port that fails spoils nothing else."""
    try:
        for _ in row.plain:
            seconds, output, _peak = time_process(port_of(name, scale))
            compare(row.plain_output, output, LOOSER.get(name, TOLERANCE), "in its port")
            row.port.append(seconds)
    except (ValueError, subprocess.CalledProcessError) as error:
        row.port, row.port_failure = [], str(error)


def without_gpu(cache: str) -> list[str]:
    """Starts a command as on a machine that has no GPU, and so has a cache of its own."""
    return ["env", "-u", "BREAKEVEN_BACKEND", "CUDA_VISIBLE_DEVICES=", f"XDG_CACHE_HOME={cache}"]


def predict(name: str, scale: float, profile: str, cache: str, row: Row) -> None:
    """As often as the program was timed under `run`."""
    for pair in range(1, len(row.breakeven) + 1):
        report = account_path(f"{name}.predicted", pair)
        launcher = [*without_gpu(cache), *under(f"--profile={profile}", f"--report={report}")]
        output = output_of([*launcher, *command_of(name, scale)])
        compare(row.plain_output, output, LOOSER.get(name, TOLERANCE), "under --profile")
        account = json.loads(report.read_text())
        if any(call["route"] in ("gpu", "hybrid") for call in account["calls"]):
            raise ValueError("the GPU could not be hidden from it")
        details = account["prediction"]
        row.predicted.append(account["predicted_wall_seconds"])
        row.predicted_ranges.append((details["least_wall_seconds"], details["most_wall_seconds"]))
    row.prediction_error = statistics.median(row.predicted) / statistics.median(row.breakeven) - 1


def judge_predictions(rows: dict[str, Row]) -> Result:
    errors = {
        name: abs(row.prediction_error)
        for name, row in rows.items()
        if row.prediction_error is not None
    }
    median, worst = statistics.median(errors.values()), max(errors, key=errors.__getitem__)
    hits = [
        least <= seconds <= most
        for row in rows.values()
        for seconds, (least, most) in zip(row.breakeven, row.predicted_ranges, strict=True)
    ]
    is_met = median <= MEDIAN_ERROR_GOAL and errors[worst] <= LARGEST_ERROR_GOAL
    print(
        f"predictions: median error {median:.0%}; largest {errors[worst]:.0%}, for {worst}; "
        f"{'within' if is_met else 'NOT within'} {MEDIAN_ERROR_GOAL:.0%} and "
        f"{LARGEST_ERROR_GOAL:.0%}; {sum(hits)} of {len(hits)} times lie in their ranges"
    )
    return {
        "median_error": median,
        "largest_error": errors[worst],
        "share_in_range": statistics.mean(hits),
        "is_met": is_met,
    }


def measure(name: str, scale: float, pairs: int, ports: bool) -> Row:
    """The ratio is the median pair's. The two ways take turns to go first."""
    row, program = Row(), command_of(name, scale)
    for pair in range(1, pairs + 1):
        served = [*under(f"--report={account_path(name, pair)}"), *program]
        ways = [("plain", program), ("breakeven", served)]
        outputs = {}
        for way, command in ways if pair % 2 else reversed(ways):
            seconds, outputs[way], peak = time_process(command)
            row.peak_bytes[way] = max(peak, row.peak_bytes.get(way, 0))
            getattr(row, way).append(seconds)
        difference = compare(outputs["plain"], outputs["breakeven"], LOOSER.get(name, TOLERANCE))
        row.largest_difference = max(row.largest_difference, difference)
        account = json.loads(account_path(name, pair).read_text())
        blas_seconds = account["blas_seconds"] / account["concurrency"]
        row.blas_share.append(blas_seconds / account["wall_seconds"])
        row.limit = account["limit"]
    row.ratio = statistics.median(a / b for a, b in zip(row.plain, row.breakeven, strict=True))
    row.plain_output = outputs["plain"]
    if ports:
        time_port(name, scale, row)
    return row


def print_costliest(path: Path, count: int) -> None:
    account = json.loads(path.read_text())
    print(f"    {account['blas_seconds']:.2f} s in BLAS and LAPACK. {account.get('gpu_note', '')}")
    for call in sorted(account["calls"], key=lambda call: -call["seconds"])[:count]:
        print(
            f"    {call['routine']:8}{call['size_class']:>12} {call['route']:7}{call['count']:9}"
            f"{call['seconds']:8.3f} s  {call.get('reason') or ''}"
        )


def programs(
    names: list[str],
    pairs: int,
    scale: float,
    costliest: int | None,
    ports: bool,
    profile: str | None,
) -> Result:
    """Whole programs in fresh processes, in pairs. Each run's account is kept in accounts/."""
    names = names or list(SOURCES)
    Path("accounts").mkdir(exist_ok=True)
    read_libraries(imports_of(names))
    if ports:
        warm_ports(names, scale)
    rows, failures, port_gains = {}, {}, []
    cache = tempfile.TemporaryDirectory()
    if profile:
        output_of([*without_gpu(cache.name), *under(f"--profile={profile}"), "true"])
    heading = f"{'':22}{'plain':>9}{'under run':>11}{'gain':>8}{'difference':>12}{'peak MiB':>13}"
    heading += f"{'predicted':>11}{'error':>7}" if profile else ""
    print(heading + (f"{'port':>9}{'gain':>8}" if ports else ""), flush=True)
    for name in names:
        try:
            row = measure(name, scale, pairs, ports)
            if profile:
                predict(name, scale, profile, cache.name, row)
            rows[name] = row
        except (ValueError, OSError, subprocess.CalledProcessError) as error:
            failures[name] = str(error)
            print(f"{name:22}FAILED: {error}", flush=True)
            continue
        plain, ours = statistics.median(row.plain), statistics.median(row.breakeven)
        line = f"{name:22}{plain:7.2f} s{ours:9.2f} s{row.ratio:7.2f}x"
        peaks = [row.peak_bytes[way] >> 20 for way in ("plain", "breakeven")]
        line += f"{row.largest_difference:12.0e}{peaks[0]:7}{peaks[1]:6}"
        if profile:
            line += f"{statistics.median(row.predicted):9.2f} s{row.prediction_error:+7.0%}"
        if row.port:
            port_gains.append(plain / statistics.median(row.port))
            line += f"{statistics.median(row.port):7.2f} s{port_gains[-1]:7.2f}x"
        print(line + (f"  THE PORT FAILED: {row.port_failure}" if row.port_failure else ""))
        if costliest:
            print_costliest(account_path(name, pairs), costliest)
        sys.stdout.flush()
    cache.cleanup()
    result: Result = {"scale": scale, "rows": {name: asdict(row) for name, row in rows.items()}}
    if failures:
        return result | {"failures": failures}
    mean = statistics.geometric_mean(row.ratio for row in rows.values())
    least, worst = min((row.ratio, name) for name, row in rows.items())
    print(f"geometric mean {mean:.2f}x; least {least:.2f}x, for {worst}")
    if len(port_gains) == len(rows):
        result["ports_geometric_mean"] = statistics.geometric_mean(port_gains)
        print(f"the ports' geometric mean {result['ports_geometric_mean']:.2f}x")
    if profile:
        result["predictions"] = {"profile": profile} | judge_predictions(rows)
    return result | {"geometric_mean": mean, "least": least}


def add_program_options(parser: argparse.ArgumentParser) -> None:
    def program(name: str) -> str:
        if name not in SOURCES:
            raise argparse.ArgumentTypeError(f"'{name}' is none of {', '.join(SOURCES)}")
        return name

    parser.add_argument("names", nargs="*", type=program, metavar="PROGRAM", help="default: all")
    add_pair_options(parser, 1)
    parser.add_argument("--ports", action="store_true", help="also time each one's port to CuPy")
    parser.add_argument(
        "--predict",
        dest="profile",
        type=lambda name: str(Path(name).resolve()) if Path(name).exists() else name,
        metavar="NAME|FILE",
        help="also run each one under that --profile with the GPU hidden, and give the error",
    )
    parser.add_argument(
        "--costliest",
        type=positive_integer,
        metavar="ROWS",
        help="print so many rows of each program's last account",
    )
