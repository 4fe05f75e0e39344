"""Loads the drop-in into a process that is already running, and calls it."""

import ctypes
import itertools
import os
import subprocess
import sys
import threading

from breakeven import _files

_lock = threading.Lock()


def is_loaded() -> bool:
    return hasattr(ctypes.PyDLL(None), "be_python_install")


def call(name: str, *arguments: bytes) -> None:
    """These keep the GIL, and return a message if they fail."""
    function = ctypes.PyDLL(None)[name]
    function.restype = ctypes.c_char_p
    if message := function(*arguments):
        raise RuntimeError(os.fsdecode(message))


def _calibrate() -> None:
    """A notebook shows only what goes to sys.stderr."""
    words = [str(_files.command()), "calibrate", "--if-due"]
    with subprocess.Popen(words, stderr=subprocess.PIPE, text=True, errors="replace") as child:
        line = ""
        for line in child.stderr or ():
            print(line, end="", file=sys.stderr, flush=True)
    if child.returncode:
        raise RuntimeError(line.strip() or f"{words[0]} ended with status {child.returncode}")


def _c_environment() -> set[bytes]:
    entries = ctypes.POINTER(ctypes.c_char_p).in_dll(ctypes.PyDLL(None), "environ")
    return set(itertools.takewhile(bool, map(entries.__getitem__, itertools.count())))


def install() -> None:
    """Switches breakeven on for the rest of this process, and for the processes that it starts.

    It may come before or after the import of NumPy and SciPy, and does nothing if breakeven is on
    already. The BREAKEVEN_* variables are its settings.
    """
    with _lock:
        if is_loaded():
            return
        _calibrate()
        before = _c_environment()
        ctypes.PyDLL(str(_files.root() / "lib/libbreakeven_blas.so"), os.RTLD_GLOBAL)
        call("be_python_install")
        # os.environ is a copy, from which many programs make their children's variables.
        for entry in _c_environment() - before:
            name, _, value = entry.partition(b"=")
            os.environb[name] = value
