"""OFILE.out against the file that QUEST made of the same input. test_quest_files.py says where
those are."""

import os
import re
from pathlib import Path

import numpy as np
import pytest
from measure_runs import DEVICE, Job, long_check

FOLDER = Path(os.environ.get("QUEST_FILES", "")) / "runs"
NUMBER = r"(NaN|-?\d\.\d+E[-+]\d+)"
# What QUEST gets wrong, and what has no one right value.
LEFT_OUT = "Chi_thermal|Specific heat|Root Mean Square|Eigenvector|Eigenmode"
FAULTS = {"honeycomb": "AF structure factor", "small8x8": "Pair-field"}


def rows_of(text, left_out):
    """Each mean and error, by the title above it, its label, and the count of such rows so far."""
    found, title = {}, ""
    for line in text.splitlines():
        row = re.fullmatch(rf"(.*?){NUMBER} \+- +{NUMBER} *", line)
        if not row:
            title = " ".join(line.split()) if re.search("[a-z]", line) else title
        elif not re.search(left_out, title + row[1]):
            label = " ".join(row[1].replace("-0.0000 ", " 0.0000 ").split())
            count = sum(key[:2] == (title, label) for key in found)
            found[title, label, count] = float(row[2]), float(row[3])
    return found


@long_check
@pytest.mark.skipif("QUEST_FILES" not in os.environ, reason="QUEST_FILES is not set")
@pytest.mark.parametrize(
    "path", sorted(FOLDER.glob("*/run.in")) or [None], ids=lambda path: path and path.parent.name
)
def test_the_rows_agree(tmp_path, path):
    faults = [rows for name, rows in FAULTS.items() if path.parent.name.startswith(name)]
    left_out = "|".join([LEFT_OUT, *faults])
    Job({}, 1 if DEVICE == "cpu" else 40, DEVICE, path).run(tmp_path)
    ours = rows_of((tmp_path / "run.out").read_text(), left_out)
    theirs = rows_of(next(path.parent.glob("*.out")).read_text(), left_out)
    assert not theirs.keys() - ours.keys()
    (mean, error), (wanted, their_error) = (
        np.transpose([rows[key] for key in theirs]) for rows in (ours, theirs)
    )
    excess = abs(mean - wanted) - 1e-7 * np.maximum(1, abs(wanted))
    sigma = np.hypot(error, their_error)
    print(
        f"\n{path.parent.name}: {np.sum(excess <= 4 * sigma)} of {len(theirs)} rows within "
        f"4 sigma, and all within {max(0, *excess / (sigma + 1e-300)):.1f}",
        end="",
    )
    assert np.mean(excess <= 4 * sigma) >= 0.99
    assert [key for key, near in zip(theirs, excess <= 6 * sigma, strict=True) if not near] == []
