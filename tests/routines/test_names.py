"""The table's arguments have LAPACK's names and order. A compiler sees only their types."""

import re
from pathlib import Path

TABLE = Path(__file__).parents[2] / "src/routines/routines.def"


def test_the_arguments_are_those_of_lapack_h():
    header = Path("/usr/include/lapack.h").read_text()
    entries = re.findall(r"(?ms)^(?:LAPACK|COMPOSED|TIMED)\((.*?\)\))$", TABLE.read_text())
    assert len(entries) >= 70
    for entry in entries:
        ours = re.findall(r"\([A-Z_]+, (\w+)\)", entry)
        for routine in re.findall(r"\b([sdcz]\w+)_\b", entry):
            parameters = re.search(rf"LAPACK_{routine}(?:_base)?\(\n([^#)]*)", header)[1]
            assert re.findall(r"(\w+)\s*(?:,|$)", parameters.lower()) == ours, routine
