"""The page for what the other commands really write."""

import json

import pytest
from report_tools import assert_sound, command, conclusions, figures, plain, render


@pytest.fixture
def produce(build, tmp_path, monkeypatch):
    """Runs a command that writes real.json, and returns that file's content."""
    # Nothing can be stored below a plain file, so no time goes on a calibration.
    (tmp_path / "no-cache").touch()
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "no-cache"))

    def produce(*arguments):
        result = command(build, tmp_path, *arguments)
        assert result.returncode == 0, result.stderr
        return json.loads((tmp_path / "real.json").read_text())

    return produce


def test_run(build, tmp_path, produce):
    program = build / "tests/bin/report_program"
    account = produce("run", "--device", "cpu", "--report", "real.json", "--", program, "<a>")
    page = render(build, tmp_path, account)
    assert_sound(page)
    figure = figures(page)["Time by routine, size and route"]
    top = max(account["calls"], key=lambda call: call["seconds"])
    assert (
        f"dgemm at size {top['size_class']} on the {top['route']} route" in conclusions(figure)[0]
    )
    assert "dgemm 128-255 cpu 3 " in plain(figure)
    assert figure.count("class='bar'") == len(account["calls"]) >= 2
    assert "report_program <a>" in plain(page.read_text())


def test_run_without_a_call(build, tmp_path, produce):
    account = produce("run", "--report", "real.json", "--", build / "bin/breakeven", "--version")
    assert "No call reached breakeven" in render(build, tmp_path, account).read_text()
