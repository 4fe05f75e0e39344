"""Runs benchmark_products plain, under breakeven, or under another drop-in."""

from __future__ import annotations

import argparse
import json
import math
import os
import subprocess
import time
from collections.abc import Mapping, Sequence
from pathlib import Path

BUILD = Path(os.environ.get("BREAKEVEN_BUILD", Path(__file__).parent.parent / "build")).resolve()
BREAKEVEN = str(BUILD / "bin" / "breakeven")
PRODUCTS = str(BUILD / "bin" / "benchmark_products")

Result = dict[str, object]

# Enough work to start the GPU under automatic routing, and the time for it to come up.
START_GPU = ["--seconds=0.001", "d:8000x8000x8000", "--pause=1"]


def output_of(command: Sequence[str], variables: Mapping[str, str] | None = None) -> str:
    environment = {**os.environ, **(variables or {})}
    return subprocess.run(
        command, env=environment, stdout=subprocess.PIPE, text=True, check=True
    ).stdout


def under(*flags: str, build: Path = BUILD) -> list[str]:
    return [str(build / "bin" / "breakeven"), "run", "--quiet", *flags, "--"]


def has_gpu() -> bool:
    return "none usable" not in output_of([BREAKEVEN, "info"])


def describe_machine() -> list[str]:
    lines = output_of([BREAKEVEN, "info"]).splitlines()
    return [line for line in lines if line.startswith(("CPU ", "BLAS ", "GPU "))]


def time_process(command: Sequence[str]) -> tuple[float, str, int]:
    """Seconds from start to exit, the output, and the peak bytes of it or an awaited child."""
    start = time.perf_counter()
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
        output = process.stdout.read() if process.stdout else ""
        _, status, usage = os.wait4(process.pid, 0)
        process.returncode = os.waitstatus_to_exitcode(status)
    if process.returncode:
        raise subprocess.CalledProcessError(process.returncode, command, output)
    return time.perf_counter() - start, output, usage.ru_maxrss * 1024


def in_turn(ways: Sequence[str], rounds: int) -> list[str]:
    """Each way once in each round, and every other round backwards."""
    return [way for i in range(rounds) for way in (reversed(ways) if i % 2 else ways)]


def add_scale_option(parser: argparse.ArgumentParser) -> None:
    def scale(text: str) -> float:
        if not 0 < float(text) < math.inf:
            raise ValueError
        return float(text)

    parser.add_argument("--scale", type=scale, default=1.0, help="multiplies the sizes")


def add_pair_options(parser: argparse.ArgumentParser, pairs: int) -> None:
    parser.add_argument("--pairs", type=positive_integer, default=pairs, help="runs of each kind")
    add_scale_option(parser)


def positive_integer(text: str) -> int:
    if int(text) < 1:
        raise ValueError
    return int(text)


def time_in_turn(commands: Mapping[str, Sequence[str]], rounds: int) -> dict[str, list[float]]:
    """Seconds from start to exit. Taking turns, the commands meet the same load on the host."""
    samples: dict[str, list[float]] = {name: [] for name in commands}
    for name in in_turn(list(commands), rounds):
        samples[name].append(time_process(commands[name])[0])
    return samples


def time_products(
    launcher: Sequence[str],
    words: Sequence[str],
    variables: Mapping[str, str] | None = None,
    program: str = PRODUCTS,
) -> dict[str, float]:
    """The median seconds of each shape among `words`."""
    lines = output_of([*launcher, program, *words], variables).splitlines()
    rows = [json.loads(line) for line in lines if line.startswith("{")]
    return {row["shape"]: row["seconds"] for row in rows}


def shape(letter: str, m: int, n: int, k: int) -> str:
    return f"{letter}:{m}x{n}x{k}"


def square(n: int, letter: str = "d") -> str:
    return shape(letter, n, n, n)


def sizes_of(name: str) -> tuple[int, int, int]:
    m, n, k = map(int, name[2:].split("x"))
    return m, n, k


def flops(name: str) -> float:
    m, n, k = sizes_of(name)
    return 2.0 * m * n * k


def teraflops(name: str, seconds: float) -> float:
    return flops(name) / seconds * 1e-12
