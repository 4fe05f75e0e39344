"""`breakeven trace` without a GPU: on ordinary programs, stand-ins and a fake CUPTI."""

import os
import resource
import shutil
import signal
import subprocess

import pytest
from tracing import copies, launches, parts, trace


@pytest.fixture
def stand_in(build):
    return build / "tests/bin/trace_stand_in"


@pytest.fixture
def fake_cupti(build):
    if not (build / "lib/libbreakeven_trace.so").exists():
        pytest.skip("built without CUPTI")
    return str(build / "tests/bin/libcupti_fake.so")


def refusal(build, folder, *arguments, status=2, **options):
    result = subprocess.run(
        [build / "bin/breakeven", "trace", *arguments],
        capture_output=True,
        text=True,
        cwd=folder,
        **options,
    )
    assert (result.returncode, result.stdout) == (status, "")
    return result.stderr.splitlines()


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ([], "no program given"),
        (["--"], "no program given"),
        (["--bogus", "--", "echo"], "--bogus"),
        (["--report"], "--report"),
        (["--report", "", "--", "echo"], "empty"),
        (["--report", ".", "--", "echo"], "directory"),
        (["--report", "missing/out.json", "--", "echo"], "missing/out.json"),
    ],
)
def test_wrong_usage_gets_one_line_and_runs_nothing(build, tmp_path, arguments, words):
    (line,) = refusal(build, tmp_path, *arguments)
    assert words in line


def test_another_injected_tool_is_not_displaced(build, tmp_path):
    variables = os.environ | {"CUDA_INJECTION64_PATH": "/opt/tool.so"}
    (line,) = refusal(build, tmp_path, "--", "echo", env=variables)
    assert "CUDA_INJECTION64_PATH already names /opt/tool.so" in line


def test_a_small_file_size_limit_is_named(build, tmp_path):
    def limit():
        resource.setrlimit(resource.RLIMIT_FSIZE, (1 << 20, 1 << 20))

    (line,) = refusal(build, tmp_path, "--", "echo", status=1, preexec_fn=limit)
    assert "ulimit -f" in line


def test_a_missing_program_leaves_the_old_report(build, tmp_path):
    (tmp_path / "old.json").write_text("old")
    lines = refusal(build, tmp_path, "--report", "old.json", "--", "./missing", status=127)
    assert "cannot run './missing'" in lines[-1]
    assert (tmp_path / "old.json").read_text() == "old"


def test_a_report_that_cannot_be_written_fails_after_the_summary(build, tmp_path):
    lines = refusal(build, tmp_path, "--report", "/dev/full", "--", "true", status=1)
    assert "Findings" in lines
    assert "cannot write /dev/full" in lines[-1]


def test_a_program_without_cuda_keeps_its_streams_and_status(build, tmp_path):
    program = ["sh", "-c", 'cat; echo "$1"; exit 7', "sh", "--report"]
    result, report = trace(build, tmp_path, *program, status=7, input="typed\n")
    assert result.stdout == "typed\n--report\n"
    assert (report["command"], report["exit_status"], report["processes"]) == (program, 7, 0)
    (finding,) = report["findings"]
    if "running the program all the same" in result.stderr:
        assert finding["cause"] == "not_traced"
        assert "NVIDIA driver" in finding["text"] or "without CUPTI" in finding["text"]
    else:
        assert finding["cause"] == "no_gpu_work"
    assert os.listdir(tmp_path) == ["trace.json"]


def test_children_add_up_and_survive_a_kill(build, tmp_path, stand_in):
    script = '"$0" kernels _Z3addPf 300 & "$0" kernels _Z3addPf 200; wait; kill -KILL $$'
    result, report = trace(build, tmp_path, "sh", "-c", script, stand_in, status=-signal.SIGKILL)
    (kernel,) = report["kernels"]
    assert (kernel["name"], kernel["count"], kernel["threads"]) == ("add(float*)", 500, 96)
    assert (report["processes"], len(report["devices"])) == (2, 1)
    assert "2 of 2" in report["notes"][0]
    assert "ended by signal 9" in result.stderr


def test_an_interrupt_still_gets_its_summary(build, tmp_path, stand_in):
    script = '"$0" kernels add 5; kill -INT $PPID & exec sleep 20'

    def allow_interrupts():
        signal.signal(signal.SIGINT, signal.SIG_DFL)

    program = ["sh", "-c", script, stand_in]
    _, report = trace(build, tmp_path, *program, status=-signal.SIGINT, preexec_fn=allow_interrupts)
    assert launches(report) == 5


def test_names_stay_text(build, tmp_path, stand_in):
    result, report = trace(build, tmp_path, stand_in, "kernels", b'\x1b[2J%s"\xff', "1")
    assert report["kernels"][0]["name"] == report["command"][2] == '\x1b[2J%s"?'
    assert '?[2J%s"?' in result.stderr
    assert "\x1b" not in result.stderr


def test_cupti_records_arrive_whole_and_once(build, tmp_path, stand_in, fake_cupti):
    _, report = trace(
        build, tmp_path, stand_in, "inject", variables={"BREAKEVEN_CUPTI": fake_cupti}
    )
    gpu = {"name": "Fake GPU", "multiprocessors": 10, "resident_threads": 20480}
    kernel = {"name": "add(float*)", "count": 1, "seconds": 0.001, "threads": 768, "blocks": 6}
    assert report["devices"] == [gpu]
    assert report["kernels"] == [kernel | {"fill": 768 / (10 * 512)}]
    assert copies(report) == {("device_to_host", "pinned"): 4000, ("memset", "managed"): 8}
    assert [row["bytes_per_second"] for row in report["copies"]] == [1e6, None]
    assert parts(report)["copies"] == pytest.approx(0.004)
    assert report["dropped_records"] == 7 + 1
    (note,) = report["notes"]
    assert "dropped" in note


def test_the_programs_own_cupti_comes_first(build, tmp_path, stand_in, fake_cupti):
    own = shutil.copy(fake_cupti, tmp_path / "libcupti.so.12")
    variables = {"BREAKEVEN_CUPTI": "/missing.so", "FAKE_CUPTI_VERSION": "22"}
    _, report = trace(build, tmp_path, stand_in, "inject", own, variables=variables)
    assert launches(report) == 1


@pytest.mark.parametrize(
    ("variables", "words"),
    [
        ({"BREAKEVEN_CUPTI": "/missing.so"}, "/missing.so"),
        ({"BREAKEVEN_CUPTI": "libm.so.6"}, "CUPTI lacks cuptiGetVersion"),
        ({"FAKE_CUPTI_VERSION": "12"}, "API version 12,"),
        ({"FAKE_CUPTI_VERSION": "140000"}, "API version 140000,"),
        ({"FAKE_CUPTI_TAKEN": "1"}, "no other profiler"),
    ],
)
def test_an_unusable_cupti_is_named(build, tmp_path, stand_in, fake_cupti, variables, words):
    variables = {"BREAKEVEN_CUPTI": fake_cupti} | variables
    _, report = trace(build, tmp_path, stand_in, "inject", variables=variables)
    (finding,) = report["findings"]
    assert finding["cause"] == "not_traced"
    assert words in finding["text"]
    assert report["notes"] == []
