"""Usage: tidy.py BUILD FILE...

Runs clang-tidy on one compilation of each file. Given the whole database, clang-tidy would check
the small kernels once for each type and instruction set.
"""

import json
import os
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path


def is_clean(database: str, file: Path) -> bool:
    command = ["clang-tidy", "--quiet", "-p", database, "--extra-arg=-Wno-unknown-warning-option"]
    result = subprocess.run([*command, file], capture_output=True, text=True)
    if result.returncode:
        print(result.stdout, result.stderr, sep="", end="", flush=True)
    return result.returncode == 0


def main(build: str, *names: str) -> int:
    entries = json.loads(Path(build, "compile_commands.json").read_text())
    compilations = {Path(entry["file"]).resolve(): entry for entry in entries}
    files = [Path(name).resolve() for name in names]
    for file in files:
        if file not in compilations:
            print(f"skipped {file}: this build does not compile it")
    files = [file for file in files if file in compilations]
    with tempfile.TemporaryDirectory() as database, ThreadPoolExecutor(os.cpu_count()) as pool:
        chosen = [compilations[file] for file in files]
        Path(database, "compile_commands.json").write_text(json.dumps(chosen))
        verdicts = list(pool.map(lambda file: is_clean(database, file), files))
    return 0 if all(verdicts) else 1


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
