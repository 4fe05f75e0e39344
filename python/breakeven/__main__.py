"""usage: python -m breakeven [OPTION...] SCRIPT | -m MODULE | -c CODE [ARGUMENT...]

Runs Python under `breakeven run`, and takes that command's options.
"""

import os
import re
import subprocess
import sys

from breakeven import _files


def _ask_run(flag: str) -> str:
    return subprocess.check_output([_files.command(), "run", flag], text=True)


def _takes_value(option: str) -> bool:
    """As getopt sees it, for which the start of a name will do."""
    flags = re.findall(r"\[(--[\w-]+=?)", _ask_run("--usage"))
    return option not in flags and any(f.startswith(option) and f.endswith("=") for f in flags)


def _split(words: list[str]) -> tuple[list[str], list[str]]:
    """Into the options of `run`, and what Python is to run."""
    end = 0
    while end < len(words) and words[end].startswith("--"):
        if words[end] == "--":
            return words[:end], words[end + 1 :]
        end += 2 if "=" not in words[end] and _takes_value(words[end]) else 1
    return words[:end], words[end:]


def _interpreter() -> list[str]:
    """With its own flags, as in `python -u -m breakeven` or `python -um breakeven`."""
    flags = sys.orig_argv[1 : len(sys.orig_argv) - len(sys.argv) + 1]
    last = flags.pop().removesuffix("breakeven") or flags.pop()
    return [sys.executable, *flags, *([last[:-1]] if last != "-m" else [])]


def main() -> int:
    options, program = _split(sys.argv[1:])
    if "--help" in options or program[:1] == ["-h"]:
        print(__doc__, _ask_run("--help").split("\n\n", 1)[1], sep="\n", end="")
        return 0
    if not program and "--version" not in options:
        print(f"breakeven: no script given; {__doc__.splitlines()[0]}", file=sys.stderr)
        return 2
    command = str(_files.command())
    os.execv(command, [command, "run", *options, "--", *_interpreter(), *program])


if __name__ == "__main__":
    sys.exit(main())
