"""Runs one benchmark stage, which prints a table and keeps its results as JSON."""

from __future__ import annotations

import argparse
import json
import math
import os
import statistics
import tempfile
from collections.abc import Callable
from pathlib import Path

from predictions import add_explain_options, explain
from simulation import (
    cooling,
    ground_states,
    largest_ground_state,
    scan,
    sweeps_against,
    whole_runs,
)
from stacks import stacks
from substitutes import substitutes
from whole_programs import add_program_options, programs
from worker import add_worker_options, worker

from routines import (
    behind,
    binding,
    checks,
    drivers,
    linalg,
    routines,
    small_lapack,
    wheels,
)
from timing import (
    BUILD,
    PRODUCTS,
    START_GPU,
    Result,
    add_pair_options,
    describe_machine,
    flops,
    has_gpu,
    output_of,
    shape,
    sizes_of,
    square,
    teraflops,
    time_in_turn,
    time_products,
    under,
)


def time_nvblas(tile: int, pinned: bool, shapes: list[str]) -> dict[str, float]:
    with tempfile.NamedTemporaryFile("w") as settings:
        settings.write(
            f"NVBLAS_LOGFILE /dev/null\nNVBLAS_CPU_BLAS_LIB libopenblas.so.0\n"
            f"NVBLAS_TILE_DIM {tile}\n{'NVBLAS_AUTOPIN_MEM_ENABLED' if pinned else ''}\n"
        )
        settings.flush()
        libraries = output_of(["/sbin/ldconfig", "-p"]).split()
        library = next(word for word in libraries if "/libnvblas.so" in word)
        variables = {"LD_PRELOAD": library, "NVBLAS_CONFIG_FILE": settings.name}
        return time_products([], ["--rewrite", *shapes], variables)


def gemm() -> Result:
    """Large DGEMM against the CPU and NVBLAS; then a capped GPU, and a huge SGEMM. The operands
    are written before each call, so that no call finds them on the GPU.
    """
    start = ["--rewrite", *START_GPU]
    shapes = [square(n) for n in (16384, 8192, 4096, 2048, 1024, 512)]
    # The largest needs longer, for its median to be that of several calls.
    words = ["--warm=0.3", "--seconds=1.5", shapes[0], "--seconds=0.6", *shapes[1:]]
    ours = time_products(under(), [*start, *words])
    cpu = time_products([], ["--rewrite", *shapes[1:]])
    nvblas = {}
    for tile, pinned in (2048, False), (2048, True), (4096, True), (8192, True), (16384, True):
        label = f"tile {tile}{', pinned' if pinned else ''}"
        nvblas[label] = time_nvblas(tile, pinned, shapes if pinned and tile > 2048 else shapes[1:])
    print(f"{'TFLOP/s':22}{'CPU':>8}{'NVBLAS':>8}{'ours':>8}{'/NVBLAS':>9}  its best settings")
    for name in reversed(shapes):
        best, label = min((times[name], label) for label, times in nvblas.items() if name in times)
        print(
            f"{name:22}{teraflops(name, cpu.get(name, math.nan)):8.2f}{teraflops(name, best):8.2f}"
            f"{teraflops(name, ours[name]):8.2f}{best / ours[name]:9.1f}  {label}"
        )

    name, huge = square(8192), square(30000, "s")
    capped = time_products(
        under("--device-memory=256MiB"), [*start, "--warm=0.1", "--seconds=0.6", name]
    )
    print(
        f"{name} in 256 MiB: {teraflops(name, capped[name]):.1f} TFLOP/s, "
        f"{cpu[name] / capped[name]:.1f} times the CPU"
    )
    ours |= time_products(under(), [*start, huge])
    print(f"{huge}: {ours[huge]:.2f} s, {teraflops(huge, ours[huge]):.1f} TFLOP/s")
    return {"cpu": cpu, "nvblas": nvblas, "breakeven": ours, "capped": capped}


def conditions() -> Result:
    """The GPU route after a threaded call, into a new C, and with one thread."""
    shapes = [square(n) for n in (8192, 4096, 2048, 1024)]
    one_thread = {"OPENBLAS_NUM_THREADS": "1"}
    cases: dict[str, tuple[list[str], dict[str, str]]] = {
        "warm": ([], {}),
        "after a threaded call": (["--after-cpu"], {}),
        "into a fresh C": (["--fresh"], {}),
        "one thread": ([], one_thread),
    }
    result: Result = {}
    print(f"{'TFLOP/s':24}" + "".join(f"{sizes_of(name)[0]:8}" for name in reversed(shapes)))
    for label, (words, variables) in cases.items():
        arguments = ["--rewrite", "--seconds=0.3", *words, *shapes]
        times = time_products(under("--device=gpu"), arguments, variables)
        print(f"{label:24}" + "".join(f"{teraflops(s, times[s]):8.2f}" for s in reversed(shapes)))
        result[label] = times
    return result


def routing_shapes() -> list[str]:
    sizes = [(n, n, n) for n in (4, 6, 8, 10, 16, 24, 32, 48, 64, 96, 128, 192, 256, 384, 512)]
    sizes += [(n, n, n) for n in (768, 1024, 1536, 2048, 3000, 4096, 8192)]
    for long in 256, 1024, 8192:
        for short in (width for width in (4, 16, 64, 256) if width < long):
            sizes += [(long, short, short), (short, long, short)]
    sizes += [(n, n, 8) for n in (16, 64, 256, 1024, 2048, 4096, 8192)]
    sizes += [(n, n, 8192) for n in (8, 64, 512)]
    return [shape(letter, *size) for letter in "ds" for size in sorted(sizes, key=math.prod)]


def routing() -> Result:
    """Automatic routing against each forced route. The plain BLAS stands for the CPU route.

    Each figure is the least of its medians. One process can be slower than the next, so a shape
    that misses the goal is timed again in up to three more rounds, on every route within 2x of the
    best. Those rounds warm up for longer than the 100 ms that a BLAS's workers spin after a trial.
    """
    shapes = routing_shapes()
    launchers = {
        "cpu": [],
        "small": under("--device=small"),
        "gpu": under("--device=gpu"),
        "auto": under(),
    }
    times = {route: dict.fromkeys(shapes, math.inf) for route in launchers}

    def lag(name: str, *routes: str) -> float:
        return times["auto"][name] / min(times[route][name] for route in routes) - 1

    def is_in_the_running(name: str, route: str) -> bool:
        seconds = times[route][name]
        if seconds == math.inf:
            # One core would take minutes over the largest.
            return route != "small" or flops(name) < 1e10
        return route == "auto" or seconds < 2 * min(row[name] for row in times.values())

    doubtful = shapes
    for warm_seconds in 0.02, 0.15, 0.15, 0.15:
        for route, launcher in launchers.items():
            chosen = [name for name in doubtful if is_in_the_running(name, route)]
            words = [*START_GPU * (route == "auto"), f"--warm={warm_seconds}", "--seconds=0.03"]
            # By rising size and after a pause, so that no BLAS workers are still spinning from an
            # earlier shape when one thread is timed.
            for letter in "ds":
                words += ["--pause=0.2", *(name for name in chosen if name[0] == letter)]
            for name, seconds in time_products(launcher, words).items():
                if name in chosen:
                    times[route][name] = min(times[route][name], seconds)
        doubtful = [name for name in shapes if lag(name, "cpu", "small", "gpu") > 0.1]
        print(f"{len(doubtful)} shapes in doubt")
        if not doubtful:
            break
    for name in doubtful:
        print(f"{name:20}" + "".join(f"{r:>7} {times[r][name] * 1e6:9.3f} us" for r in times))
    worst = max(shapes, key=lambda name: lag(name, "cpu"))
    print(f"{len(shapes) - len(doubtful)} of {len(shapes)} within 10% of the best forced route")
    print(f"furthest behind the plain BLAS: {worst}, by {lag(worst, 'cpu'):.1%}")
    finite = {r: {n: s for n, s in row.items() if s < math.inf} for r, row in times.items()}
    return dict(finite)


def small() -> Result:
    """Small products on one core."""
    program = [*under(), str(BUILD / "bin" / "benchmark_small")]
    text = output_of(program) + output_of([*program, "--large"])
    print(text, end="")
    return {"lines": text.splitlines()}


def prepared() -> Result:
    """The library's prepared and batched products on one core, against libxsmm."""
    program = BUILD / "bin" / "benchmark_prepared"
    if not program.exists():
        raise SystemExit(f"{program} is missing; install libxsmm-dev and build again")
    lines = output_of([str(program), "--sizes"]).splitlines()
    print("\n".join(line for line in lines if not line.startswith("  n = ")))
    return {"lines": lines}


def overhead() -> Result:
    """What is added to a forwarded call, and to a process that never calls BLAS."""
    text = output_of(
        [*under("--device=cpu"), str(BUILD / "bin" / "benchmark_small"), "--forwarded"]
    )
    print(text, end="")
    preload = f"LD_PRELOAD={BUILD / 'lib' / 'libbreakeven_blas.so'}"
    ways = {"plain": [], "preloaded": [preload], "under run": under()}
    samples = time_in_turn({way: ["env", *words, "/bin/true"] for way, words in ways.items()}, 200)
    medians = {way: statistics.median(values) for way, values in samples.items()}
    for way in "preloaded", "under run":
        print(f"/bin/true {way}: {(medians[way] - medians['plain']) * 1e3:.2f} ms added")
    return {"forwarded": text.splitlines(), "process_seconds": medians}


def saved() -> Result:
    """The account's saving against the difference in wall time, as medians of pairs of runs."""
    cases = [(square(n), calls, 9) for n, calls in ((2, 10**7), (4, 10**7), (8, 5 * 10**6))]
    cases += [(square(16), 10**6, 9)]
    if has_gpu():
        cases += [(square(2048), 150, 3), (square(4096), 24, 3), (square(8192), 4, 3)]
    result: Result = {}
    print(f"{'seconds':32}{'plain':>8}{'gained':>8}{'saved':>8}{'error':>8}{'predicted':>11}")
    with tempfile.NamedTemporaryFile() as report:
        for name, calls, rounds in cases:
            program = [PRODUCTS, f"--calls={calls}", name]
            ways = {"plain": program, "served": [*under("--report", report.name), *program]}
            pairs = []
            for _ in range(rounds):
                (plain,), (served,) = time_in_turn(ways, 1).values()
                account = json.loads(Path(report.name).read_text())
                claims = account["saved_seconds"], account["predicted_saved_seconds"]
                pairs.append((plain, plain - served, *claims))
            plain, gained, claimed, predicted = map(statistics.median, zip(*pairs, strict=True))
            error = claimed / gained - 1
            label = f"{calls} of {name}"
            print(
                f"{label:32}{plain:8.3f}{gained:8.3f}{claimed:8.3f}{error:8.0%}{predicted:11.3f}"
                f"{'' if abs(error) <= 0.3 else '  not within 30%'}"
            )
            keys = "plain", "gained", "saved", "predicted"
            result[label] = [dict(zip(keys, pair, strict=True)) for pair in pairs]
    return result


STAGES: dict[str, Callable[..., Result]] = {
    stage.__name__: stage
    for stage in (
        programs,
        worker,
        gemm,
        conditions,
        routing,
        explain,
        small,
        small_lapack,
        substitutes,
        prepared,
        overhead,
        binding,
        saved,
        routines,
        drivers,
        checks,
        wheels,
        linalg,
        stacks,
        behind,
        whole_runs,
        ground_states,
        largest_ground_state,
        scan,
        sweeps_against,
        cooling,
    )
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    stages = parser.add_subparsers(dest="stage", required=True)
    for name, function in STAGES.items():
        stage_parser = stages.add_parser(name, description=function.__doc__)
        stage_parser.add_argument(
            "--output", type=Path, required=True, help="a folder for the JSON"
        )
    add_program_options(stages.choices["programs"])
    add_explain_options(stages.choices["explain"])
    add_worker_options(stages.choices["worker"])
    add_pair_options(stages.choices["stacks"], 3)
    stages.choices["sweeps_against"].add_argument("--against", type=Path, help="a build folder")
    options = vars(parser.parse_args())
    stage, output = options.pop("stage"), options.pop("output")
    output.mkdir(parents=True, exist_ok=True)
    os.chdir(output)
    output_of([*under(), "/bin/true"])
    machine = describe_machine()
    print("\n".join(machine))
    result = STAGES[stage](**options)
    document = {"format": 1, "kind": "headline", "machine": machine, stage: result}
    Path(f"{stage}.json").write_text(json.dumps(document, indent=1) + "\n")
    if result.get("failures"):
        raise SystemExit(f"{stage}: not every program gave its plain results")


if __name__ == "__main__":
    main()
