"""Bad input is named in one line, with status 2, and nothing is lost."""

import json
import os

import pytest
import report_samples as samples
from report_tools import command, plain, render, save


def refusal(build, folder, *arguments):
    before = {path: path.read_bytes() for path in folder.iterdir() if path.is_file()}
    result = command(build, folder, "report", *arguments)
    assert (result.returncode, result.stdout) == (2, "")
    assert before == {path: path.read_bytes() for path in folder.iterdir() if path.is_file()}
    (line,) = result.stderr.splitlines()
    return line


def bench_with(**members):
    bench = samples.bench()
    bench["results"][3] |= members
    return bench


BAD_FILES = {
    "empty": (b"", "bad.json:1"),
    "truncated": (json.dumps(samples.bench()).encode()[:2000], "bad.json:1"),
    "binary": (b"\x89PNG\r\n\x1a\n", "bad.json:1"),
    "CSV": (b"suite,variant\ngemm,cpu\n", "bad.json:1"),
    "nested": (b"[" * 100_000, "bad.json:1"),
    "overflow": (b'{"format": 1, "x": 1e999}', "overflow"),
    "oversized": (b" " * (8 * 2**20 + 1), "the limit is 8388608"),
    "list": ([1, 2], "not a breakeven file"),
    "foreign": ({"name": "package"}, "not a breakeven file"),
    "no kind": ({"format": 1}, 'no "kind"'),
    "other kind": ({"format": 1, "kind": "a\nb"}, "reads the results of run, trace, bench"),
    "explain": ({"format": 1, "kind": "explain"}, "nothing to plot"),
    "later": (samples.bench() | {"format": 2}, "has format 2"),
    "no results": ({"format": 1, "kind": "bench"}, '"results" must be a list'),
    "machine": (samples.bench() | {"machine": 3}, '"machine" must be an object'),
    "row": (samples.bench() | {"results": [7]}, "results[0] must be an object"),
    "many rows": (samples.bench() | {"results": [{}] * 20001}, "the limit is 20000"),
    "no suite": (bench_with(suite=None), 'results[3] names no "suite"'),
    "seconds": (bench_with(seconds="1.5"), 'results[3]: "seconds" must be a number'),
    "size": (bench_with(n=[8]), 'results[3]: "n" must be a number'),
    "variant": (bench_with(variant=1), 'results[3]: "variant" must be text'),
    "wall": (samples.run() | {"wall_seconds": "1"}, '"wall_seconds" must be a number'),
    "call": (samples.run() | {"calls": [{"sampled": 1}]}, '"sampled" must be true or false'),
    "kernels": (samples.trace() | {"kernels": {}}, '"kernels" must be a list'),
    "finding": (samples.trace() | {"findings": [{"text": 1}]}, 'findings[0]: "text" must be'),
}


@pytest.mark.parametrize("case", BAD_FILES)
def test_a_bad_file_is_named_and_the_old_output_stays(build, tmp_path, case):
    content, words = BAD_FILES[case]
    encoded = content if isinstance(content, bytes) else json.dumps(content).encode()
    (tmp_path / "bad.json").write_bytes(encoded)
    (tmp_path / "old.html").write_text("old")
    (good,) = save(tmp_path, samples.bench())
    line = refusal(build, tmp_path, good, "bad.json", "--html", "old.html", "--svg", "new.svg")
    assert line.startswith("breakeven: bad.json")
    assert words in line


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (["--html", "out"], "no result file"),
        (["result0.json", "--html"], "--html"),
        (["result0.json", "--pdf", "out"], "--pdf"),
        (["absent.json", "--html", "out"], "cannot read absent.json"),
        (["two\nlines.json", "--html", "out"], "cannot read two?lines.json"),
        ([".", "--html", "out"], "not a plain file"),
        (["result0.json", "--html", "."], "directory"),
        (["result0.json", "--html", "absent/out"], "absent/out"),
        (["result0.json", "--svg", "out", "--html", "./out"], "both name"),
        (["result0.json"] * 27 + ["--html", "out"], "at most 26"),
        (["result0.json", "--html", "out", "--svg", "image"], "no break-even plot"),
    ],
)
def test_wrong_usage(build, tmp_path, arguments, words):
    save(tmp_path, samples.run())
    assert words in refusal(build, tmp_path, *arguments)


def test_only_a_run_can_be_printed(build, tmp_path):
    names = save(tmp_path, samples.run(), samples.bench())
    assert "add --html FILE" in refusal(build, tmp_path, *names)


@pytest.mark.parametrize("option", ["--html", "--svg"])
@pytest.mark.parametrize("output", ["result1.json", "./result1.json", "soft", "hard"])
def test_an_input_is_never_overwritten(build, tmp_path, option, output):
    names = save(tmp_path, samples.bench(), samples.bench())
    (tmp_path / "soft").symlink_to(names[1])
    (tmp_path / "hard").hardlink_to(tmp_path / names[1])
    line = refusal(build, tmp_path, *names, option, output)
    assert "would overwrite the input result1.json" in line


@pytest.mark.parametrize("start", [b"", b"\xef\xbb\xbf"], ids=["CRLF", "BOM and CRLF"])
def test_a_file_saved_on_windows_gives_the_same_page(build, tmp_path, start):
    clean = render(build, tmp_path, samples.bench()).read_text()
    path = tmp_path / "result0.json"
    path.write_bytes(start + path.read_bytes().replace(b"\n", b"\r\n"))
    result = command(build, tmp_path, "report", path.name, "--html", "again.html")
    assert result.returncode == 0, result.stderr
    assert (tmp_path / "again.html").read_text() == clean


def test_files_go_by_their_names_and_by_folders_only_if_needed(build, tmp_path):
    names = ["one/same.json", "two/same.json", os.fsdecode(b"two/<b>caf\xe9.json")]
    for name in names:
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_text(json.dumps(samples.run()))
    assert command(build, tmp_path, "report", *names, "--html", "page").returncode == 0
    text = plain((tmp_path / "page").read_text())
    for shown in ("A one/same.json", "B two/same.json", "C <b>caf?.json"):
        assert shown in text
