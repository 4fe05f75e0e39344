"""`breakeven explain`, on the shipped profile and on profiles that users bring."""

import json
import subprocess
from pathlib import Path

import pytest


@pytest.fixture
def explain(build, tmp_path):
    def run(*words, profile="h100"):
        command = [build / "bin/breakeven", "explain", "--profile", profile, *words]
        return subprocess.run(command, capture_output=True, text=True, cwd=tmp_path, check=False)

    return run


@pytest.fixture
def answer(explain, tmp_path):
    def run(*words, **options):
        done = explain(*words, "--json", "answer.json", **options)
        assert done.returncode == 0, done.stderr
        assert "prediction" in done.stdout.splitlines()[0]
        return json.loads((tmp_path / "answer.json").read_text())

    return run


@pytest.fixture
def shipped(build):
    return (build / "share/breakeven/profiles/h100.json").read_text()


def test_a_large_product_goes_to_the_gpu_and_waits_for_copies(answer):
    result = answer("dgemm", "4096", "4096", "4096")
    gpu = result["gpu"]
    parts = [gpu[f"{part}_seconds"] for part in ("upload", "compute", "download")]
    assert (result["format"], result["route"], gpu["limit"]) == (1, "gpu", "copies")
    assert max(parts) <= result["seconds"]["gpu"] < sum(parts) < result["seconds"]["cpu"]
    assert 64 < gpu["break_even"]["n"] < 1024


def test_a_tiny_product_never_pays(answer):
    once = answer("SGEMM", "10", "10", "10")
    often = answer("sgemm", "10", "10", "10", "--calls", "10000000")
    assert (often["route"], often["gpu"]["limit"]) == ("small", "latency")
    assert often["gpu"]["reuses"] is None
    assert often["seconds"]["cpu"] == pytest.approx(1e7 * once["seconds"]["cpu"])


def test_resident_data_pays_for_its_copies_once(answer):
    words = ["dgemm", "1024", "1024", "1024", "--calls", "1000"]
    copied, resident = answer(*words), answer(*words, "--resident")
    assert resident["seconds"]["gpu"] < copied["seconds"]["gpu"] / 3
    assert resident["gpu"]["upload_seconds"] == pytest.approx(
        copied["gpu"]["upload_seconds"] / 1000
    )


def test_matrices_too_large_to_stay_are_said_to_be(answer):
    result = answer("zgemm", "200000", "200000", "200000", "--resident")
    assert (result["seconds"]["gpu"], result["gpu"]["limit"]) == (None, "memory")


def test_a_thin_product_is_shared_only_from_pinned_memory(answer, explain):
    words = ["dgemm", "4096", "4096", "16"]
    ordinary, pinned = answer(*words), answer(*words, "--pinned")
    assert (pinned["route"], pinned["pinned"], ordinary["pinned"]) == ("hybrid", True, False)
    assert ordinary["route"] != "hybrid"
    cpu, gpu, both = (pinned["seconds"][route] for route in ("cpu", "gpu", "hybrid"))
    assert 0.4 * min(cpu, gpu) < both < 0.8 * min(cpu, gpu)
    share = pinned["gpu"]["hybrid_share"]
    assert share == pytest.approx(cpu / (cpu + gpu), abs=0.1)
    assert f"hybrid: {share:.0%} on the GPU" in explain(*words, "--pinned").stdout
    assert answer(*words, "--resident")["seconds"]["hybrid"] is None


def test_a_profile_of_the_first_release_predicts_what_it_did(answer):
    """It has no curves for TF32 or emulated FP64."""
    result = answer(
        "dgemm",
        "4096",
        "4096",
        "4096",
        profile=Path(__file__).parents[1] / "promises/profile-1.json",
    )
    seconds = [result["seconds"][route] for route in ("cpu", "small", "gpu")]
    assert seconds == pytest.approx([0.150, 3.25, 0.00697], rel=0.005)


def test_a_profile_without_a_gpu_points_to_the_shipped_one(explain, answer, shipped, tmp_path):
    profile = json.loads(shipped)
    del profile["machine"]["gpu"]
    (tmp_path / "cpu.json").write_text(json.dumps(profile))
    words = ["dgemm", "4096", "4096", "4096"]
    result = answer(*words, profile="cpu.json")
    assert (result["route"], result["seconds"]["gpu"], result["gpu"]) == ("cpu", None, None)
    assert "--profile h100" in explain(*words, profile="cpu.json").stdout


def test_a_profile_saved_on_windows_gives_the_same_answer(answer, shipped, tmp_path):
    (tmp_path / "my GPU.json").write_bytes(shipped.replace("\n", "\r\n").encode("utf-8-sig"))
    words = ["cgemm", "700", "30", "2000"]
    assert answer(*words, profile="my GPU.json") == answer(*words, profile="H100")


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        (["dsyrk", "1", "1", "1"], "sgemm, dgemm, cgemm, zgemm"),
        (["dgemm", "8", "8"], "three sizes"),
        (["dgemm", "8", "0", "8"], "N: '0'"),
        (["dgemm", "-5", "8", "8"], "-5"),
        (["dgemm", "8", "8", "4,096"], "K: '4,096'"),
        (["dgemm", "8", "8", "8", "8"], "unexpected argument"),
        (["dgemm", "8", "8", "8", "--calls", "0"], "--calls"),
        (["dgemm", "8", "8", "8", "--profile", "a100"], "h100"),
        (["dgemm", "8", "8", "8", "--json", "missing/a.json"], "missing/a.json"),
    ],
)
def test_bad_usage_gets_one_line(explain, words, cause):
    done = explain(*words)
    assert (done.returncode, done.stdout, done.stderr.count("\n")) == (2, "", 1)
    assert cause in done.stderr


@pytest.mark.parametrize(
    ("spoil", "cause"),
    [
        (lambda text: text[: len(text) // 2], "bad.json:"),
        (lambda text: '{"format": 1, "kind": "bench", "machine": {}}', "not a machine's profile"),
        (lambda text: text.replace('"format": 1', '"format": 2'), "upgrade"),
        (lambda text: text.replace('"thin_k"', '"thin"'), "thin_k"),
    ],
)
def test_a_bad_profile_is_named(explain, shipped, tmp_path, spoil, cause):
    (tmp_path / "bad.json").write_text(spoil(shipped))
    done = explain("dgemm", "8", "8", "8", profile="bad.json")
    assert (done.returncode, done.stderr.count("\n")) == (2, 1)
    assert "bad.json" in done.stderr
    assert cause in done.stderr
