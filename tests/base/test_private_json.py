"""The JSON code inside the drop-in and the library reads and writes what jansson does."""

import json
import random
import subprocess
from pathlib import Path

import pytest

PROMISES = Path(__file__).parents[1] / "promises"
SAMPLE = rb"""{"format": 1, "text": "a\"b\\c\n\u00e9\ud83d\ude00\/", "list": [0, -12, 1.5e-7, 2E+30,
 true, false, null, [], {}], "inner": {"big": 9007199254740993, "real": 3.0}}"""


def copies(program, folder, texts):
    """What the program makes of each text: its value, or None if it is refused."""
    paths = [folder / f"{program.name}-{i}" for i in range(len(texts))]
    for path, text in zip(paths, texts, strict=True):
        path.write_bytes(text)
    subprocess.run([program, *paths], check=True)
    outputs = [Path(f"{path}.out") for path in paths]
    return [repr(json.loads(out.read_bytes())) if out.exists() else None for out in outputs]


def damaged(generator):
    at = generator.randrange(len(SAMPLE))
    stray = bytes([generator.choice(b'{}[]",:\\u0-.eE9 \n\xc3\xff')])
    return SAMPLE[:at] + generator.choice([b"", stray]) + SAMPLE[at + generator.randrange(3) :]


def test_it_agrees_with_jansson(build, tmp_path):
    generator = random.Random(1)
    whole = [SAMPLE, b"\xef\xbb\xbf" + SAMPLE, *map(Path.read_bytes, PROMISES.glob("*-1.json"))]
    texts = whole + [damaged(generator) for _ in range(300)] + [SAMPLE[:-1], b"", b"[" * 100_000]
    ours, theirs = (
        copies(build / f"tests/bin/json_copy_{kind}", tmp_path, texts)
        for kind in ("private", "jansson")
    )
    assert all(ours[: len(whole)])
    assert 50 < ours.count(None) < 250
    assert dict(zip(texts, ours, strict=True)) == dict(zip(texts, theirs, strict=True))


@pytest.mark.parametrize(
    "file", ["lib/libbreakeven_blas.so", "lib/libbreakeven.so", "tests/bin/json_copy_private"]
)
def test_nothing_of_jansson_is_needed_or_offered(build, file):
    """A function that the private code lacks would come from jansson, and misread its values."""
    command = ["readelf", "--wide", "--dynamic", "--dyn-syms", build / file]
    listing = subprocess.run(command, capture_output=True, text=True, check=True).stdout
    assert "libc.so" in listing
    assert "jansson" not in listing
    assert " json_" not in listing
