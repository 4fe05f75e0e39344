"""Octave's decompositions, which gain from LAPACK's faster drivers even without a GPU."""

from __future__ import annotations

import shutil
import statistics

from timing import Result, time_in_turn, under

SCRIPTS = {
    "svd": "[U, S, V] = svd(A); assert(norm(U * (S * (V' * x)) - A * x) < 1e-12 * norm(A * x));",
    "eig, symmetric": "A += A'; [V, D] = eig(A); "
    "assert(norm(V * (D * (V' * x)) - A * x) < 1e-12 * norm(A * x));",
    "eig, general": "[V, D] = eig(A); "
    "assert(norm(A * (V * x) - V * (D * x)) < 1e-12 * norm(A, 1) * norm(x));",
}


def substitutes() -> Result:
    """Whole processes at n = 1500, plain and under `run` in turn. Each checks its own answer."""
    result: Result = {}
    if not shutil.which("octave-cli"):
        print("SKIPPED: octave-cli is not installed")
        return result
    print(f"{'':16}{'plain':>10}{'run':>10}  speed-up of a pair: median (least to most)")
    for name, script in SCRIPTS.items():
        setup = 'rand("state", 1); A = rand(1500); x = rand(1500, 1);'
        octave = ["octave-cli", "--norc", "--no-history", "--eval", f"{setup} {script}"]
        result[name] = seconds = time_in_turn({"cpu": octave, "breakeven": [*under(), *octave]}, 5)
        gains = [seconds["cpu"][i] / after for i, after in enumerate(seconds["breakeven"])]
        times = "".join(f"{statistics.median(side):8.2f} s" for side in seconds.values())
        spread = f"{min(gains):.2f} to {max(gains):.2f}"
        print(f"{name:16}{times}  {statistics.median(gains):.2f} ({spread})")
    return result
