"""The dynamic loader must not look for our programs' libraries in the working directory."""

import re
import subprocess


def test_every_runpath_is_absolute_or_beside_its_file(build):
    files = [path for name in ("bin", "lib", "python") for path in (build / name).rglob("*")]
    binaries = [path for path in files if path.is_file() and path.read_bytes()[:4] == b"\x7fELF"]
    entries = []
    for path in binaries:
        text = subprocess.check_output(["readelf", "--dynamic", path], text=True)
        for runpath in re.findall(r"\((?:RPATH|RUNPATH)\).*\[(.*)\]", text):
            entries += [(path.name, entry) for entry in runpath.split(":")]
    assert entries
    assert [pair for pair in entries if not pair[1].startswith(("/", "$ORIGIN"))] == []
