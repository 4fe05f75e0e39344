"""A function for each stage on the page, which turns that stage's results into Markdown."""

from __future__ import annotations

import re
from collections.abc import Callable, Mapping
from statistics import geometric_mean, median, median_low, quantiles
from typing import Any

from records import Record

from page.programs import mean_bound, mean_gain, port_gains, ranked
from page.units import duration, number, pair, percent, table, times
from timing import sizes_of, square, teraflops

PAIR = ["Plain", "breakeven", "Speed-up"]


def programs_in_words(result: Any) -> str:
    programs = ranked(result)
    words = (
        f"The {len(programs)} programs run **{times(mean_gain(programs))} as fast** under "
        f"breakeven, in the geometric mean. The range is {times(programs[-1].gain)} to "
        f"{times(programs[0].gain)}."
    )
    if not (gains := port_gains(programs)):
        return f"{words} Their ports to CuPy were not timed."
    which = "they" if len(gains) == len(programs) else f"{len(gains)} of them"
    return f"{words} Ported to CuPy by hand, {which} run {times(geometric_mean(gains))} as fast."


def programs(result: Any) -> str:
    rows = []
    for p in ranked(result):
        port = [duration(p.port), times(p.plain / p.port)] if p.port else ["", ""]
        ours = [duration(p.plain), duration(p.breakeven), times(p.gain), percent(p.blas_share)]
        rows.append([f"`{p.name}`", f"`{p.limit}`", *ours, *port])
    heading = ["Program", "Limit", *PAIR, "In BLAS and LAPACK", "Hand port", "Its speed-up"]
    pairs = min(len(row["plain"]) for row in result["rows"].values())
    return (
        f"{programs_in_words(result)} Each program had {pairs} pair{'s' * (pairs > 1)} of runs.\n\n"
        + table(heading, rows, text_columns=2)
        + "\n\nThe limit is the one that [the verdict](account.md) names. The share in BLAS and "
        "LAPACK is that of the time under breakeven. If those calls took no time at all, the mean "
        f"speed-up would be {times(mean_bound(ranked(result)))}."
    )


def predictions(result: Any) -> str:
    if not (summary := result.get("predictions")):
        return ""
    rows = []
    for program in ranked(result):
        row = result["rows"][program.name]
        least, most = (median(ends) for ends in zip(*row["predicted_ranges"], strict=True))
        seconds = map(duration, (program.breakeven, median(row["predicted"])))
        span = f"{duration(least, 2)} to {duration(most, 2)}"
        rows.append([f"`{program.name}`", *seconds, span, percent(row["prediction_error"])])
    return (
        f"With the profile `{summary['profile']}`, the median error is "
        f"**{percent(summary['median_error'])}**, and the largest is "
        f"{percent(summary['largest_error'])}. Of the measured times, "
        f"{percent(summary['share_in_range'])} lie in their predicted range.\n\n"
        + table(["Program", "Measured", "Predicted", "Its range", "Error"], rows)
    )


def explain(result: Any) -> str:
    """A run that timed each call only once has no scatter."""
    rows = []
    for route, first in result["measured"].items():
        second = result.get("measured_again", {}).get(route, {})
        errors = [
            abs(result["predicted"][route][name] / seconds - 1)
            for name, seconds in [*first.items(), *second.items()]
        ]
        deciles = quantiles(errors, n=10, method="inclusive")
        scatter = percent(result["summary"][route]["scatter"]) if second else "not measured"
        rows.append([f"`{route}`", len(first), percent(deciles[4]), percent(deciles[8]), scatter])
    routines = len({name.split(":")[0] for name in result["measured"]["cpu"]})
    heading = ["Route", f"Calls, of {routines} routines", "Median error", "90th percentile"]
    return table([*heading, "Scatter"], rows)


def gemm_rates(result: Any) -> dict[str, dict[int, float]]:
    """TFLOP/s by n. NVBLAS has its best setting at each size."""
    settings = result["nvblas"].values()
    shapes = sorted({name for setting in settings for name in setting}, key=sizes_of)
    nvblas = {name: min(each[name] for each in settings if name in each) for name in shapes}
    ways = {"Plain": result["cpu"], "NVBLAS": nvblas, "breakeven": result["breakeven"]}
    return {
        way: {
            sizes_of(name)[0]: teraflops(name, seconds[name]) for name in shapes if name in seconds
        }
        for way, seconds in ways.items()
    }


def gemm(result: Any) -> str:
    rates = gemm_rates(result)
    rows = (
        [way, *(number(row[n]) if n in row else "not run" for n in rates["breakeven"])]
        for way, row in rates.items()
    )
    large, huge = square(8192), square(30000, "s")
    return table(["TFLOP/s at n =", *rates["breakeven"]], rows) + (
        f"\n\nWith only 256 MiB of GPU memory, DGEMM at n = 8192 reaches "
        f"{number(teraflops(large, result['capped'][large]))} TFLOP/s. SGEMM at n = 30000 takes "
        f"{duration(result['breakeven'][huge])}."
    )


def routines(result: Any) -> str:
    rows = []
    for name, plain in result["cpu"].items():
        routine, n = name.split(":")
        rows.append([f"`{routine}`", n, *pair(plain, result["breakeven"][name])])
    return table(["Routine", "n", *PAIR], rows)


def numpy_calls(result: Any) -> str:
    rows = (
        [
            f"`{call.replace('scipy.', 'scipy.linalg.')}`",
            row["n"],
            *pair(min(row["plain"]), min(row["breakeven"])),
            percent(row["own_share"]),
        ]
        for call, row in result.items()
        if call != "versions"
    )
    versions = "NumPy was {numpy}, and SciPy {scipy}.".format(**result["versions"])
    return table(["Call", "n", *PAIR, "Outside the routines"], rows) + f"\n\n{versions}"


def worker(result: Any) -> str:
    rows = []
    for state in "unchanged", "rewritten":
        for routine, loop in result[state].items():
            seconds = (
                median(run["seconds"] for run in loop[way]) for way in ("plain", "breakeven")
            )
            label = f"{loop['calls']:,} calls of `{routine}`, matrix {state}"
            on_gpu = median_low(run["on_gpu"] for run in loop["breakeven"])
            rows.append([label, *map(duration, seconds), times(loop["ratio"]), f"{on_gpu:,}"])
    first, short = result["first_call"], result["short"]["a short script"]
    added = short["added_seconds"]
    return table(["Loop", *PAIR, "Calls on the GPU"], rows) + (
        f"\n\nA process's first product takes {times(first['matmul']['ratio'])} the time of a "
        f"later one, and its first solve {times(first['solve']['ratio'])}. A NumPy "
        f"script of {duration(median(short['plain']), 2)} takes {duration(abs(added), 2)} "
        f"{'less' if added < 0 else 'more'} under `run`."
    )


def small_means(result: Any) -> list[float]:
    return [float(x) for x in re.findall(r"over \d+ shapes: (\S+)x", "\n".join(result["lines"]))]


def small(result: Any) -> str:
    text = "\n".join(result["lines"])
    ranges = re.findall(r"over n = (\d+)\.\.\.(\d+)", text)
    worst = re.findall(r"Worst: (\w+) (\w+) (n = \d+):.* (\S+)x", text)
    rows = (
        [f"{low} to {high}", f"`{routine}` {ops} at {n}", times(float(gain)), times(mean)]
        for (low, high), (routine, ops, n, gain), mean in zip(
            ranges, worst, small_means(result), strict=True
        )
    )
    return table(["n", "Worst shape", "Its speed-up", "Geometric mean"], rows, text_columns=2)


def small_lapack(result: Any) -> str:
    gains: dict[tuple[str, str], dict[str, list[float]]] = {}
    for name, seconds in result.items():
        routine, n, right_sides = name.split(":")
        if int(n) <= 16:
            by_type = gains.setdefault((routine[1:], right_sides), {})
            by_type.setdefault(routine[0], []).append(seconds["cpu"] / seconds["breakeven"])
    rows = (
        [f"`{stem}`", "" if stem.endswith("trf") else right_sides]
        + [times(geometric_mean(by_type[letter])) for letter in "sdcz"]
        for (stem, right_sides), by_type in gains.items()
    )
    return table(["Routine", "Right-hand sides", "`s`", "`d`", "`c`", "`z`"], rows, text_columns=2)


def stacks(result: Any) -> str:
    rows = (
        [
            f"`{call}`",
            *(duration(median(row[way])) for way in ("plain", "breakeven")),
            times(row["gain"]),
            times(result["all cores"][call]["gain"]) if call in result["all cores"] else "",
        ]
        for call, row in (result["one core"] | result["one matrix"]).items()
    )
    return table(["Call, on one core", *PAIR, f"With {result['cores']} cores"], rows)


def overhead(result: Any) -> str:
    (forwarded,) = re.findall(r"shapes: (\S+) ns", "\n".join(result["forwarded"]))
    seconds = result["process_seconds"]
    added = {
        "A tiny product that is passed on to the BLAS": float(forwarded) * 1e-9,
        "A process without BLAS calls, under a bare preload": seconds["preloaded"]
        - seconds["plain"],
        "The same process under `run --quiet`": seconds["under run"] - seconds["plain"],
    }
    return table(["Work", "Added time"], ([work, duration(x, 2)] for work, x in added.items()))


def timed(rows: Any, **wanted: object) -> list[Any]:
    """Those rows of `breakeven bench` that have a time, and the wanted values."""
    return [row for row in rows if row["seconds"] and wanted.items() <= row.items()]


def transfer(result: Any) -> str:
    rows = []
    for memory in "pageable", "staged", "pinned":
        ways = [timed(result, variant=memory, direction=way) for way in ("upload", "download")]
        rates = (number(way[-1]["bytes"] / way[-1]["seconds"] * 1e-9) for way in ways)
        rows.append([f"`{memory}`", *(duration(way[0]["seconds"]) for way in ways), *rates])
    return table(["Memory", "Latency up", "Latency down", "GB/s up", "GB/s down"], rows)


def precision(result: Any) -> str:
    rows = (
        [
            f"`{row['variant']}`",
            number(row["flops"] / row["seconds"] * 1e-12),
            f"{row['error']:.0e}",
        ]
        for row in timed(result, n=8192)
        if row["variant"].startswith("gpu")
    )
    return table(["Variant", "TFLOP/s", "Relative error"], rows)


def rnn(result: Any) -> str:
    steps: dict[tuple[int, int], dict[str, Any]] = {}
    for row in timed(result):
        steps.setdefault((row["n"], row["batch"]), {})[row["variant"]] = row
    variants = "cpu", "plain_port", "by_hand", "breakeven"
    rows = (
        [*size, *(duration(steps[size][variant]["seconds"]) for variant in variants)]
        for size in ((16, 1), (256, 1), (1024, 1), (128, 16), (128, 128), (2048, 128), (4096, 256))
    )
    worst = max(
        step["breakeven"]["seconds"] / min(step["cpu"]["seconds"], step["by_hand"]["seconds"])
        for step in steps.values()
    )
    heading = [
        "Hidden units",
        "Batch",
        "CPU",
        "Copies at each call",
        "On the GPU by hand",
        "Library",
    ]
    return table(heading, rows, text_columns=0) + (
        f"\n\nOver all {len(steps)} sizes, the library takes at most {times(worst)} the time of "
        "the CPU or of placement by hand, whichever is faster."
    )


def sweep_rates(result: Any) -> dict[str, dict[str, Any]]:
    lattices: dict[str, dict[str, Any]] = {}
    for row in timed(result, table="sweeps"):
        lattices.setdefault(row["lattice"], {})[row["variant"]] = row
    return lattices


def dqmc(result: Any) -> str:
    variants = "cpu_one_core", "cpu_all_cores", "gpu_one_walker", "gpu_all_walkers"
    rows = (
        [re.sub(r" (.*)", r", `\1`", lattice).replace("x", " × ", 1)]
        + [number(found[v]["sweeps_per_second"]) if v in found else "" for v in variants]
        + [f"{found[variants[-1]]['batch']:,}" if variants[-1] in found else ""]
        for lattice, found in sweep_rates(result).items()
    )
    heading = ["Sweeps a second", "One core", "All cores", "GPU, one walker", "Full GPU"]
    return table([*heading, "Its walkers"], rows)


def scan(result: Any) -> str:
    in_turn, together = result["in_turn"]["seconds"], result["scan"]["seconds"]
    return table(["Separate runs", "One scan", "Speed-up"], [pair(in_turn, together)], 0)


def ground_states(result: Any) -> str:
    def row(sites: str, run: Any) -> list[object]:
        whole = run.get("whole")
        if not whole:
            return [sites, run["slices"], run["walkers"], number(run["sweeps_per_second"]), "", ""]
        seconds, gibibytes = whole["scaled_sweep_seconds"], whole["gpu_mebibytes"] / 1024
        return [sites, whole["slices"], run["walkers"], "", number(seconds), number(gibibytes)]

    heading = ["Lattice", "Slices", "Walkers", "Sweeps a second", "Seconds a sweep, scaled"]
    return table([*heading, "GPU memory, GiB"], (row(*item) for item in result.items()))


TABLES: dict[str, Callable[[Any], str]] = {
    "programs": programs,
    "explain": explain,
    "gemm": gemm,
    "routines": routines,
    "drivers": routines,
    "linalg": numpy_calls,
    "wheels": numpy_calls,
    "worker": worker,
    "small": small,
    "small_lapack": small_lapack,
    "stacks": stacks,
    "overhead": overhead,
    "transfer": transfer,
    "precision": precision,
    "rnn": rnn,
    "dqmc": dqmc,
    "scan": scan,
    "ground_states": ground_states,
}
# Second tables of a stage. Each is empty if the run lacks its figures.
FURTHER_TABLES = {"predictions": ("programs", predictions)}


def host_variation(records: list[Record], own: Record | None) -> str:
    """`own` is the run's stage `gemm`, which shows where its host stands beside those two."""

    def seconds_at_8192(record: Record) -> tuple[float, float]:
        return record.result["cpu"][square(8192)], record.result["breakeven"][square(8192)]

    def widest(way: str) -> str:
        one, other = (record.result[way] for record in records)
        return times(max(max(one[name] / other[name], other[name] / one[name]) for name in one))

    text = (
        "**Hosts vary.** A rented GPU machine is a slice of a shared server, and its neighbours "
        "set the speed of its memory and cores. On two hosts of the same kind at the same commit "
        f"([two_hosts.jsonl](results/two_hosts.jsonl)), DGEMM's time differed by up to "
        f"{widest('cpu')} with OpenBLAS, and by up to {widest('breakeven')} under breakeven. So "
        "every table has its own baseline, which was measured on the same host."
    )
    if own is None:
        return text
    fast, slow, here = (
        f"{duration(before)} (speed-up {times(before / after)})"
        for before, after in [*sorted(map(seconds_at_8192, records)), seconds_at_8192(own)]
    )
    return (
        f"{text} At n = 8192, OpenBLAS took {fast} on the faster of the two hosts, {slow} on the "
        f"slower, and {here} in this run."
    )


def gemm_headline(result: Any) -> str:
    plain, nvblas, ours = (rates[8192] for rates in gemm_rates(result).values())
    return (
        f"One DGEMM at n = 8192, copies included, is {times(ours / plain)} as fast as OpenBLAS's "
        f"and {times(ours / nvblas)} as fast as NVBLAS's."
    )


def small_headline(result: Any) -> str:
    return f"Products up to n = 32 are {times(small_means(result)[0])} as fast, and need no GPU."


def dqmc_headline(result: Any) -> str:
    found = sweep_rates(result)["16x16"]
    gpu, cpu = (found[way]["sweeps_per_second"] for way in ("gpu_all_walkers", "cpu_all_cores"))
    return (
        f"The simulator does {number(gpu)} sweeps a second of a 16 × 16 lattice on the GPU, and "
        f"{number(cpu)} on all cores."
    )


def headline(run: Mapping[str, Record]) -> tuple[str, list[Record]]:
    """The README's figures, and the records that they come from."""
    sayers = {"gemm": gemm_headline, "small": small_headline, "dqmc": dqmc_headline}
    stages = [stage for stage in sayers if stage in run]
    points = "\n".join(f"- {sayers[stage](run[stage].result)}" for stage in stages)
    text = f"{programs_in_words(run['programs'].result)}\n\n{points}".rstrip()
    return text, [run[stage] for stage in ("programs", *stages)]
