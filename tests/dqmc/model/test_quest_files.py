"""QUEST's own files, which may not be distributed.

QUEST_FILES names a folder with examples/ (its .in and .geom files) and runs/*/ (run.in, its
geometry, and the .out file that QUEST made of them).
"""

import os
import re
from pathlib import Path

import numpy as np
import pytest
from lattice_tools import class_means, free_green, load, pair_tables, transform
from numpy.testing import assert_allclose

FOLDER = Path(os.environ.get("QUEST_FILES", ""))
pytestmark = pytest.mark.skipif("QUEST_FILES" not in os.environ, reason="QUEST_FILES is not set")


def block(text, title):
    """The numbers in each row of a block."""
    rows = text.split(title)[1].split("====")[0].splitlines()
    found = [[float(word) for word in re.findall(r"-?\d[\d.]*(?:E.\d+)?", row)] for row in rows]
    return [row for row in found if row]


def runs():
    found = [(load(path), next(path.parent.glob("*.out"))) for path in FOLDER.glob("runs/*/run.in")]
    assert found
    return [(shown, path.read_text()) for shown, path in found]


def test_every_example_is_read():
    examples = FOLDER / "examples"
    notes = {path.name: load(path)["notes"] for path in examples.glob("*.in")}
    for path in examples.glob("*.geom"):
        notes[path.name] = load(examples / "ggeom.in", f"gfile={path.name}")["notes"]
    assert len(notes) == len(list(examples.iterdir()))
    doubts = {name: [n for n in lines if "nhist" not in n] for name, lines in notes.items()}
    assert {name for name, lines in doubts.items() if lines} == {"cubic.geom", "honeycomb.geom"}
    assert "spin down does not hop" in doubts["cubic.geom"][0]
    assert "#PHASE is incomplete" in doubts["honeycomb.geom"][0]


def test_classes_have_quests_labels_and_order():
    for shown, text in runs():
        rows = np.array(block(text, "Mean Equal time Green's function:"))
        ours = np.array([[c["from"], c["to"], *c["offset"], c["size"]] for c in shown["classes"]])
        assert_allclose(
            ours if "gfile" in shown["settings"] else ours[:, 2:4], rows[:, :-2], 0, 1e-4
        )
        if not any(shown["u"]):
            assert_allclose(class_means(shown, free_green(shown)), rows[:, -2], atol=1e-8)


def test_k_points_and_transforms_are_quests():
    for shown, text in runs():
        if "gfile" not in shown["settings"]:
            continue
        grid = shown["grids"][0]
        rows = block(text, "Grid for Green's function")
        ours = [
            [number] * (place == 0) + k[: len(rows[0]) - 1]
            for number, points in enumerate(grid, 1)
            for place, k in enumerate(points["points"])
        ]
        assert_allclose(np.concatenate(ours), np.concatenate(rows), atol=1e-5)
        means = np.array(block(text, "Mean Equal time Green's function:"))[:, -2]
        green, upper = means[pair_tables(shown)[0]], np.triu_indices(shown["orbitals"])
        values = [transform(shown, green, points["points"][0])[upper].real for points in grid]
        printed = [row[-2] for row in block(text, "FT of Ave Equal t Green's function:")]
        assert_allclose(np.ravel(values), printed, atol=1e-6)
