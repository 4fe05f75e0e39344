"""Measures what tracing adds to each launch: python3 tests/trace/overhead.py [BUILD_FOLDER]."""

import statistics
import subprocess
import sys
from pathlib import Path

ROUNDS = 3
# Steps of the kernel's loop. On an H100, 2500 take 100 us.
CASES = [("queued", 2500), ("waited", 2500), ("queued", 1)]


def microseconds(command):
    return 1e6 * float(subprocess.run(command, capture_output=True, check=True).stdout)


def describe(times):
    return f"{statistics.median(times):7.2f} us ({min(times):.2f} to {max(times):.2f})"


def main():
    build = Path(sys.argv[1] if len(sys.argv) > 1 else "build")
    tracer = [build / "bin/breakeven", "trace", "--"]
    for mode, steps in CASES:
        program = [build / "tests/bin/trace_scenes", mode, str(steps)]
        pairs = [(microseconds(program), microseconds(tracer + program)) for _ in range(ROUNDS)]
        plain, traced = zip(*pairs, strict=True)
        added = statistics.median(traced) / statistics.median(plain) - 1
        print(f"{mode} {steps:4}: plain {describe(plain)}, traced {describe(traced)}, {added:+.1%}")


if __name__ == "__main__":
    main()
