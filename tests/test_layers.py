"""Includes point one way: a folder of src/ includes only from those before it."""

import re
from pathlib import Path

SOURCE = Path(__file__).parents[1] / "src"
ORDER = """base routines policy timing account trace report backend device store dispatch
    calibrate interpose dqmc/model dqmc/kernels dqmc/engine dqmc/measure dqmc/run dqmc/scan
    matrix bench"""
LAYERS = ORDER.split()


def layer_of(path):
    return LAYERS.index(max((name for name in LAYERS if path.startswith(f"{name}/")), key=len))


def test_no_file_includes_from_a_later_layer():
    includes = [
        (str(path.relative_to(SOURCE)), included)
        for path in SOURCE.rglob("*")
        if path.suffix in (".c", ".h", ".cu", ".cuh", ".inc")
        for included in re.findall(r'#include "(\w+/[^"]+)"', path.read_text())
    ]
    assert len(includes) > 500
    assert [pair for pair in includes if layer_of(pair[1]) > layer_of(pair[0])] == []
