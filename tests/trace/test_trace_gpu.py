"""`breakeven trace` on a GPU. Another process on the GPU would show as idle time."""

import importlib.util
import signal
import sys
from pathlib import Path

import pytest
from tracing import copies, launches, parts, trace

pytestmark = pytest.mark.gpu

MIB = 1 << 20


@pytest.fixture
def scenes(build):
    return build / "tests/bin/trace_scenes"


def cause(report):
    """The first finding about the work itself."""
    return next(finding["cause"] for finding in report["findings"] if not finding["once"])


@pytest.mark.parametrize(
    ("example", "planted", "count"),
    [
        ("copies", "copies", 60),
        ("launches", "launches", 100000),
        ("threads", "too_few_threads", 40),
        ("healthy", "healthy", 100),
    ],
)
def test_the_planted_cause_is_named(build, tmp_path, example, planted, count):
    result, report = trace(build, tmp_path, build / f"bin/example_trace_{example}")
    assert result.stdout == "The answer is right.\n"
    assert cause(report) == planted, result.stderr
    (kernel,) = report["kernels"]
    assert (kernel["name"], kernel["count"]) == ("count_up(float*, int, int)", count)
    assert (report["notes"], report["dropped_records"]) == ([], 0)
    # The runtime starts CUDA inside the first cudaMalloc, which must not take the blame.
    assert parts(report)["start_up"] > 5 * parts(report)["allocation"] > 0


def test_a_pytorch_script(build, tmp_path):
    if not importlib.util.find_spec("torch"):
        pytest.skip("PyTorch is not installed")
    script = Path(__file__).with_name("torch_script.py")
    result, report = trace(build, tmp_path, sys.executable, script, "copies")
    assert result.stdout == "4096\n"
    assert cause(report) == "copies", result.stderr
    assert copies(report)["host_to_device", "pageable"] == 20 * 64 * MIB
    assert any("at::native::" in row["name"] and row["count"] == 20 for row in report["kernels"])
    assert report["notes"] == []


def test_overlapping_streams_count_once(build, tmp_path, scenes):
    _, report = trace(build, tmp_path, scenes, "streams")
    assert launches(report) == 80
    assert report["kernels"][0]["seconds"] > 2 * parts(report)["kernels"]


def test_each_kernel_of_a_graph_is_seen(build, tmp_path, scenes):
    assert launches(trace(build, tmp_path, scenes, "graph")[1]) == 200


def test_copies_are_told_apart(build, tmp_path, scenes):
    assert copies(trace(build, tmp_path, scenes, "memories")[1]) == {
        ("memset", "device"): 4 * MIB,
        ("device_to_host", "pinned"): 4 * MIB,
        ("host_to_device", "pageable"): 2 * MIB,
        ("device_to_device", "device"): MIB,
    }


@pytest.mark.parametrize("scene", ["allocation", "host"])
def test_what_keeps_the_gpu_idle_is_named(build, tmp_path, scenes, scene):
    result, report = trace(build, tmp_path, scenes, scene)
    assert cause(report) == scene, result.stderr


def test_children_a_fork_and_a_reset_lose_nothing(build, tmp_path, scenes):
    _, report = trace(build, tmp_path, "sh", "-c", '"$0" forks & "$0" reset; wait', scenes)
    assert (launches(report), report["processes"], report["notes"]) == (30, 2, [])
    assert len(report["devices"]) == 1


@pytest.mark.parametrize(("killer", "status"), [(0, 3), (int(signal.SIGKILL), -signal.SIGKILL)])
def test_a_sudden_end_keeps_what_had_finished(build, tmp_path, scenes, killer, status):
    _, report = trace(build, tmp_path, scenes, "dies", str(killer), status=status)
    assert launches(report) == 10
    assert "1 of 1" in report["notes"][0]


def test_a_kernel_still_running_at_exit_counts_as_dropped(build, tmp_path, scenes):
    _, report = trace(build, tmp_path, scenes, "leaves_early")
    assert (launches(report), report["dropped_records"]) == (10, 1)
