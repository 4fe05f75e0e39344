"""`breakeven explain`, on the shipped profile and on profiles that users bring."""

import json
import re
import subprocess
from pathlib import Path

import pytest

PROMISES = Path(__file__).parents[1] / "promises"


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


def test_every_served_routine_is_explained(explain, answer):
    listed = re.findall(
        r"\b([dz][a-z2]+)((?: [A-Z]+)+)", explain("--help").stdout.split("of z.")[1]
    )
    table = (Path(__file__).parents[2] / "src/routines/routines.def").read_text()
    served = re.findall(r"\b([dz]\w+)_[,)]", table.partition("\nTIMED(")[0])
    assert [routine for routine, _ in listed] == served != []
    for routine, names in listed:
        sizes = dict(zip(names.lower().split(), [3000, 2000, 1000], strict=False))
        result = answer(routine, *map(str, sizes.values()))
        assert (result["routine"], result["sizes"]) == (routine, sizes)
        assert 0 < result["gpu"]["compute_seconds"] <= result["seconds"]["gpu"] < 100
        assert 0 < result["seconds"]["cpu"] < 1000


def test_values_alone_take_less_time_than_vectors(answer):
    for words in ["dsyevd", "3000"], ["zgesdd", "3000", "2000"], ["sgeev", "3000"]:
        assert answer(*words, "--no-vectors")["seconds"]["cpu"] < answer(*words)["seconds"]["cpu"]


def test_right_hand_sides_cost_the_cpus_complex_gelsd_more_than_its_svd(answer):
    one, many = (answer("zgelsd", "1000", "500", nrhs)["seconds"]["cpu"] for nrhs in ("1", "500"))
    assert many > 3 * one


def test_the_gpu_wins_only_calls_that_are_worth_its_start(answer, explain):
    words = ["dgemm", "512", "512", "512"]
    once = answer(*words)
    assert once["gpu"]["calls_to_repay_start"] > 500
    assert (once["route"], once["route_once_started"]) == ("cpu", "gpu")
    assert "Winner      cpu, since the GPU would save only" in explain(*words).stdout
    assert answer(*words, "--calls", str(once["gpu"]["calls_to_repay_start"]))["route"] == "gpu"


def test_float_is_named_where_it_changes_the_verdict(answer, explain):
    words = ["dgemm", "8000", "8000", "8000"]
    cut = ["--gpu", "fp64=0.1,fp32=30,link=16"]
    result = answer(*words, *cut)
    assert result["route_in_float"] == "gpu" != result["route"]
    assert result["gpu"]["limit"] == "cut_fp64"
    assert "In float    the winner would be gpu: sgemm" in explain(*words, *cut).stdout
    assert "In float" not in explain(*words).stdout


def test_a_data_sheet_gives_a_bound(answer, explain):
    sheet = ["--gpu", "FP64=67, fp32=67, link=64, memory=80GiB"]
    for words in ["dgemm", "4000", "4000", "4000"], ["dsyevd", "4000"], ["sgemv", "9000", "9000"]:
        real, bound = answer(*words), answer(*words, *sheet)
        assert (real["bound"], bound["bound"]) == (False, True)
        assert bound["seconds"]["gpu"] < real["seconds"]["gpu"]
        assert bound["seconds"]["cpu"] == real["seconds"]["cpu"]
    product = answer("dgemm", "10000", "10000", "10000", *sheet)["gpu"]
    assert product["compute_seconds"] == pytest.approx(2e12 / 67e12, rel=0.01)
    assert product["download_seconds"] == pytest.approx(8e8 / 64e9, rel=0.01)
    assert "a bound" in explain("dpotrf", "9", *sheet).stdout


def test_one_machines_cpu_is_set_against_anothers_gpu(answer, shipped, tmp_path):
    profile = json.loads(shipped)
    del profile["machine"]["gpu"], profile["blas"]
    (tmp_path / "cpu.json").write_text(json.dumps(profile))
    words = ["dgetrf", "5000", "5000"]
    mixed = answer(*words, "--gpu", "h100", profile="cpu.json")["seconds"]
    alone, whole = answer(*words, profile="cpu.json")["seconds"], answer(*words)["seconds"]
    assert (mixed["cpu"], mixed["gpu"]) == (alone["cpu"], whole["gpu"])
    assert alone["cpu"] != whole["cpu"]


def test_a_timed_routine_corrects_calls_like_it(answer, explain, shipped, tmp_path):
    def cpu_seconds(routines, *words):
        profile = json.loads(shipped)
        profile["blas"]["routines"] = routines
        (tmp_path / "timed.json").write_text(json.dumps(profile))
        return answer(*words, profile="timed.json")["seconds"]["cpu"]

    def correction(*words):
        timed = {"dpotrf": {"sizes": [600], "seconds": 4 * cpu_seconds({}, "dpotrf", "600")}}
        return cpu_seconds(timed, *words) / cpu_seconds({}, *words)

    assert correction("dpotrf", "600") == pytest.approx(4, rel=0.01)
    assert correction("dpotrf", "2785") == pytest.approx(2, rel=0.01)
    assert 1 < correction("dpotrf", "60000") < 1.2
    assert correction("spotrf", "600") == correction("dgetrf", "600", "600") == 1

    damaged = json.loads(shipped)
    damaged["blas"]["routines"] = {"dpotrf": {"sizes": [-600], "seconds": 1}}
    (tmp_path / "timed.json").write_text(json.dumps(damaged))
    assert '"dpotrf" must be' in explain("dpotrf", "600", profile="timed.json").stderr


@pytest.mark.parametrize("routine", ["sgeev", "dgeev", "zgeev"])
def test_only_large_general_eigenproblems_go_to_the_gpu(answer, routine):
    assert answer(routine, "75")["route_once_started"] == "cpu"
    assert answer(routine, "2000")["route_once_started"] == "gpu"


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


@pytest.mark.parametrize("words", ["dsyevr 20001", "sgesdd 30000 20001", "sgetrf 50000 50000"])
def test_a_problem_that_cusolver_cannot_take_stays_on_the_cpu(answer, words):
    result = answer(*words.split())
    assert (result["route"], result["seconds"]["gpu"]) == ("cpu", None)
    assert result["gpu"]["limit"] == "size"


def test_a_thin_product_is_shared_only_from_pinned_memory(answer, explain):
    words = ["dgemm", "4096", "4096", "16", "--calls", "1000"]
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
        profile=PROMISES / "profile-1.json",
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
    assert "cpu.json has no GPU" in explain(*words, "--gpu", "cpu.json").stderr


def test_a_profile_saved_on_windows_gives_the_same_answer(answer, shipped, tmp_path):
    (tmp_path / "my GPU.json").write_bytes(shipped.replace("\n", "\r\n").encode("utf-8-sig"))
    words = ["cgemm", "700", "30", "2000"]
    assert answer(*words, profile="my GPU.json") == answer(*words, profile="H100")


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        (["dgges", "8"], "'dgges' is not a routine that is served"),
        (["", "8"], "not a routine"),
        ([], "give a routine"),
        (["dsyrk", "1", "1", "1"], "two sizes, as in: breakeven explain dsyrk N K"),
        (["dgesv", "8", "0"], "NRHS: '0'"),
        (["dorgqr", "8", "9", "8"], "M >= N >= K"),
        (["dsyevd", "2147483647"], "needs smaller sizes"),
        (["zunmqr", "8", "9", "9"], "M >= K"),
        (["dpotrf", "8", "--no-vectors"], "not for dpotrf"),
        (["dpotrf", "8", "--pinned"], "--pinned is for gemm"),
        (["dpotrf", "8", "--gpu", "fp64=1,fp32=2"], "lacks link"),
        (["dpotrf", "8", "--gpu", "fp64=nan,fp32=2,link=3"], "fp64: 'nan'"),
        (["dpotrf", "8", "--gpu", "fp64=1,fp32=2T,link=3"], "TFLOP/s"),
        (["dpotrf", "8", "--gpu", "fp16=1"], "fp64, fp32, link, memory"),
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
