"""`breakeven bench` as its users meet it. No test here asserts a speed."""

import csv
import json
import os
import signal
import subprocess
from pathlib import Path

import pytest

SUITES = ["gemm", "precision", "vector", "transfer", "intensity", "scale", "hybrid", "rnn", "dqmc"]
CPU_VARIANTS = {
    "gemm": {"cpu", "breakeven"},
    "precision": {"cpu_fp64", "cpu_fp32"},
    "vector": {"cpu_one_core", "cpu_all_cores"},
    "transfer": {"memcpy"},
    "intensity": {"cpu_one_core", "cpu_all_cores"},
    "scale": {"cpu"},
    "hybrid": {"cpu"},
    "rnn": {"cpu", "breakeven"},
    "dqmc": {"cpu_one_core", "cpu_all_cores"},
}
GPU_VARIANTS = {
    "gemm": {"cublas_copies", "cublas_resident", "nvblas"},
    "precision": {"gpu_fp64", "gpu_fp32", "gpu_tf32", "gpu_fp64_emulated"},
    "vector": {"gpu_kernel", "gpu_copies"},
    "transfer": {"pageable", "staged", "pinned"},
    "intensity": {"gpu_global", "gpu_register"},
    "scale": {"gpu"},
    "hybrid": {"gpu", "auto", "hybrid"},
    "rnn": {"plain_port", "by_hand"},
    "dqmc": {"gpu_one_walker", "gpu_all_walkers"},
}
NO_GPU = {"CUDA_VISIBLE_DEVICES": ""}

pytestmark = pytest.mark.long


class Bench:
    def __init__(self, build, folder):
        self.build, self.folder = build, folder
        self.json, self.csv, self.html = (folder / f"out.{end}" for end in ("json", "csv", "html"))

    def helper(self, name):
        return str(self.build / f"tests/bin/lib{name}.so")

    def simulated(self, **settings):
        return {
            "BREAKEVEN_EXPERIMENTS": self.helper("sim_experiments"),
            "SIM_NVBLAS": self.helper("sim_nvblas"),
            **NO_GPU,
            **settings,
        }

    def start(self, *arguments, env=NO_GPU):
        outputs = ["--json", self.json, "--csv", self.csv, "--html", self.html]
        return subprocess.Popen(
            [self.build / "bin/breakeven", "bench", *outputs, *arguments],
            env={**os.environ, **env},
            cwd=self.folder,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            text=True,
            errors="replace",
            start_new_session=True,
        )

    def run(self, *arguments, env=NO_GPU, status=0):
        process = self.start(*arguments, env=env)
        self.stdout, self.stderr = process.communicate(timeout=300)
        assert process.returncode == status, self.stdout + self.stderr
        return self

    @property
    def document(self):
        return json.loads(self.json.read_text())

    def rows(self, **wanted):
        return [row for row in self.document["results"] if wanted.items() <= row.items()]

    def timed(self, **wanted):
        return [row for row in self.rows(**wanted) if row["status"] != "skipped"]

    def table(self):
        with self.csv.open(newline="") as file:
            return list(csv.DictReader(file))


@pytest.fixture(scope="module")
def everything(build, tmp_path_factory):
    return Bench(build, tmp_path_factory.mktemp("all")).run("all", "--quick")


@pytest.fixture
def bench(build, tmp_path, monkeypatch, everything, shared_cache):
    monkeypatch.setenv("XDG_CACHE_HOME", shared_cache)
    return Bench(build, tmp_path)


@pytest.fixture(scope="module")
def shared_cache(session_cache):
    """Where `everything` leaves its profile, which spares the others a calibration."""
    return os.environ["XDG_CACHE_HOME"]


def variants(rows):
    return {row["variant"] for row in rows}


@pytest.mark.parametrize("suite", SUITES)
def test_without_a_gpu_the_cpu_runs_and_the_rest_is_marked(everything, suite):
    assert variants(everything.timed(suite=suite)) == CPU_VARIANTS[suite]
    for variant in GPU_VARIANTS[suite]:
        (row,) = everything.rows(suite=suite, variant=variant)
        assert (row["status"], row["seconds"]) == ("skipped", None)
        assert row["note"]
        assert f"skipped: {row['note']}" in everything.stdout
    conclusion = everything.document["conclusions"][suite]
    assert "Too little" not in conclusion
    lines = everything.stdout.splitlines()
    assert lines[lines.index(conclusion) + 1 :][:1] in (
        [everything.document["noise"].get(suite, "")],
        [],
    )


def test_the_document_describes_the_run(everything):
    document = everything.document
    assert (document["format"], document["kind"], document["interrupted"]) == (1, "bench", False)
    assert document["machine"]["cores"] == len(os.sched_getaffinity(0))
    assert document["machine"]["blas"] in everything.stdout
    assert document["machine"]["gpu"] is None
    for row in everything.timed():
        assert row["seconds"] > 0
        assert (row["spread"] is None) == (row["samples"] == 1)
        assert (row["status"] == "extrapolated") == ("from " in row["note"])


def test_the_classic_table_is_whole(everything):
    rows = everything.rows(table="classic", variant="cpu", type="float")
    lines = [(10, 10**7), (100, 10**6), (1000, 1000), (10000, 1), (30000, 1)]
    assert [(row["n"], row["repeats"]) for row in rows] == lines
    assert [row["flops"] for row in rows] == [2 * n**3 * repeats for n, repeats in lines]
    assert rows[1]["status"] == "extrapolated"
    assert rows[4]["note"] == "left out by --quick"


def test_errors_are_those_of_the_precision(everything):
    assert 1e-17 < everything.rows(variant="cpu_fp64", n=3000)[0]["error"] < 1e-14
    assert 1e-8 < everything.rows(variant="cpu_fp32", n=3000)[0]["error"] < 1e-5


def test_the_three_files_agree(everything):
    for row, line in zip(everything.rows(), everything.table(), strict=True):
        for key, value in row.items():
            if isinstance(value, float):
                assert float(line[key]) == pytest.approx(value, abs=0)
            else:
                assert line[key] == ("" if value is None else str(value))
    assert everything.html.read_text().count("<tr") > len(everything.timed())


def test_gemm_on_a_simulated_gpu(bench, tmp_path):
    temporary = tmp_path / "with space"
    temporary.mkdir()
    env = bench.simulated(TMPDIR=str(temporary), SIM_GPU_BYTES="100000")
    bench.run("gemm", "--quick", "--host-memory", "200K", env=env)
    assert variants(bench.timed(n=64)) == CPU_VARIANTS["gemm"] | GPU_VARIANTS["gemm"]
    assert variants(bench.timed(n=100)) == variants(bench.timed(n=64))
    for row in bench.timed(variant="cublas_copies"):
        assert row["copy_seconds"] + row["compute_seconds"] == pytest.approx(row["seconds"])
    for row in bench.timed(variant="nvblas", n=4):
        assert row["note"] == "tile 2048, pinned"
    for row in bench.rows(n=256):
        assert row["status"] == "skipped"
        assert "of host memory" in row["note"]
    assert "chatter" not in bench.stdout + bench.stderr
    assert not list(temporary.iterdir())


def test_the_other_suites_on_a_simulated_gpu(bench):
    env = bench.simulated(BREAKEVEN_BACKEND=bench.helper("breakeven_sim"), SIM_GPU_BYTES="20000000")
    bench.run(*SUITES[1:4], "scale", "--quick", "--host-memory", "33M", env=env)
    for suite in ("vector", "transfer", "scale"):
        assert variants(bench.timed(suite=suite)) == CPU_VARIANTS[suite] | GPU_VARIANTS[suite]
    assert bench.timed(variant="gpu_fp64_emulated")[0]["note"] == "55 mantissa bits"
    assert [row["note"] for row in bench.rows(variant="gpu_tf32")] == ["this GPU has no TF32"]
    assert bench.document["machine"]["gpu"] == "Simulated GPU"


def run_hybrid(bench, status=0, **settings):
    """Nothing can be stored below /dev/null, so no time goes on a calibration."""
    env = bench.simulated(BREAKEVEN_BACKEND=bench.helper("breakeven_sim"), **settings)
    env["XDG_CACHE_HOME"] = "/dev/null"
    bench.run("hybrid", "--quick", "--host-memory", "2M", env=env, status=status)


def test_hybrid_on_a_simulated_gpu(bench):
    run_hybrid(bench)
    routes = CPU_VARIANTS["hybrid"] | GPU_VARIANTS["hybrid"]
    assert variants(bench.timed(memory="pageable")) == routes
    pinned = variants(bench.timed(memory="pinned")) - {"cpu_half"}
    assert pinned == routes | {"cublas_copies", "split", "split_predicted", "split_corrected"}
    shares = [round(100 * row["gpu_share"]) for row in bench.timed(variant="split")]
    assert shares[:5] == [10, 30, 50, 70, 90]
    best = min(bench.timed(variant="split")[:5], key=lambda row: row["seconds"])
    assert shares[5:] == [
        share for step in (-10, 10) if 0 < (share := round(100 * best["gpu_share"]) + step) < 100
    ]
    for row in bench.timed(variant="auto"):
        assert row["route"] in ("cpu", "small", "gpu", "hybrid")
    assert "of host memory" in bench.rows(variant="hybrid", n=1024)[0]["note"]
    assert "At best, at 256x256x256" in bench.document["conclusions"]["hybrid"]


def test_a_fault_is_not_timed_as_a_shared_product(bench):
    run_hybrid(bench, status=1, SIM_FAIL_AT="20")
    assert variants(bench.timed()) == {"cpu"}


def test_what_the_gpu_cannot_hold_is_skipped(bench):
    bench.run("vector", "--quick", "--host-memory", "1M", env=bench.simulated(SIM_GPU_BYTES="9000"))
    assert {row["n"] for row in bench.timed(variant="gpu_copies")} == {1000}
    note = bench.rows(variant="gpu_copies", n=10000)[0]["note"]
    assert note == "needs 117 KiB on the GPU: out of memory"


def test_a_native_run_is_not_passed_off_as_emulated(bench):
    env = bench.simulated(SIM_GPU_FLAW="native")
    bench.run("precision", "--quick", "--host-memory", "24M", env=env)
    assert bench.timed(variant="gpu_fp64")
    assert not bench.timed(variant="gpu_fp64_emulated")


@pytest.mark.parametrize(
    ("flaw", "suites", "memory", "words"),
    [
        ("last", ["gemm", "vector"], "30K", "wrong result"),
        ("last", ["intensity", "scale"], "100M", "wrong result"),
        ("idle", ["gemm", "vector"], "30K", "wrong result"),
        ("fault", ["vector"], "30K", "simulated fault"),
    ],
)
def test_a_flawed_gpu_gets_no_time(bench, flaw, suites, memory, words):
    env = bench.simulated(SIM_GPU_FLAW=flaw, SIM_NVBLAS="libmissing.so")
    bench.run(*suites, "--quick", "--host-memory", memory, env=env, status=1)
    for suite in suites:
        assert variants(bench.timed(suite=suite)) == CPU_VARIANTS[suite]
        for variant in GPU_VARIANTS[suite] - {"nvblas"}:
            assert words in bench.rows(suite=suite, variant=variant)[0]["note"]
    assert "of the rows failed" in bench.stderr


def test_a_fault_in_a_transfer_ends_the_use_of_the_gpu(bench):
    env = bench.simulated(BREAKEVEN_BACKEND=bench.helper("breakeven_sim"), SIM_FAIL_AT="40")
    bench.run("transfer", "--quick", "--host-memory", "1K", env=env, status=1)
    assert variants(bench.timed()) == {"memcpy"}
    assert bench.rows(variant="pageable")[0]["note"].startswith("failed: ")


def test_a_blas_that_cheats_on_precision_is_caught(bench):
    arguments = ["--quick", "--host-memory", "24M", "--blas", bench.helper("wrong_blas")]
    bench.run("precision", *arguments, status=1)
    assert variants(bench.timed()) == {"cpu_fp32"}
    assert "wrong result" in bench.rows(variant="cpu_fp64")[0]["note"]
    assert "wrong_blas" in bench.document["machine"]["blas"]


def test_a_crash_in_nvblas_spares_the_other_rows(bench):
    env = bench.simulated(SIM_NVBLAS_CRASH="1")
    bench.run("gemm", "--quick", "--host-memory", "1K", env=env, status=1)
    assert variants(bench.timed()) == {"cpu", "breakeven", "cublas_copies", "cublas_resident"}


def test_blis(bench):
    library = next(Path("/usr/lib").glob("*/libblis.so.4"), None)
    if not library:
        pytest.skip("libblis4-pthread is not installed")
    bench.run("precision", "--quick", "--host-memory", "24M", "--blas", library)
    assert bench.document["machine"]["blas"].startswith("BLIS ")
    assert bench.document["machine"]["threads"] >= 1
    assert variants(bench.timed()) == CPU_VARIANTS["precision"]


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM, signal.SIGPIPE])
def test_an_interruption_keeps_the_rows_in_every_file(bench, number):
    previous = signal.signal(signal.SIGINT, signal.default_int_handler)  # not ignored in the child
    process = bench.start("scale", "gemm")
    signal.signal(signal.SIGINT, previous)
    assert any("double n=16 " in line for line in process.stdout)
    if number == signal.SIGPIPE:
        process.stdout.close()
    else:
        os.killpg(process.pid, number)
    process.communicate(timeout=60)  # the children hold no stream open
    assert process.returncode == -number
    assert bench.document["interrupted"]
    assert list(bench.document["conclusions"]) == ["scale"]
    assert bench.timed(suite="gemm", variant="cpu", n=16)
    assert len(bench.table()) == len(bench.rows())
    assert bench.html.read_text().count("<tr") > len(bench.timed())


@pytest.mark.parametrize("name", ['=1+1,"a"\nb', "+1", "-1", "@SUM(A1)", "\t=1", "<script>\udcff"])
def test_names_stay_text(bench, name):
    bench.run("vector", "--quick", "--host-memory", "1", env=bench.simulated(SIM_GPU_NAME=name))
    expected = "<script>?" if name.startswith("<") else "'" + name
    assert {line["gpu"] for line in bench.table()} == {expected}
    assert "<script>?" not in bench.html.read_text()


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ([], "the suites are gemm, precision, vector, transfer, intensity, scale, "),
        (["gem"], "'gem' is not one of gemm, precision, vector, transfer, "),
        (["gemm", "--fast"], "--fast"),
        (["gemm", "--csv", "missing/out.csv"], "missing/out.csv"),
        (["gemm", "--html", "."], "directory"),
        (["gemm", "--json", ""], "empty"),
        (["gemm", "--csv", "same", "--html", "./same"], "two outputs"),
        (["gemm", "--host-memory", "lots"], "'lots' is not a size"),
        (["gemm", "--blas", "libnothing.so"], "libnothing.so"),
        (["gemm", "--blas", "libm.so.6"], "libm.so.6 is not a BLAS"),
        (["gemm", "--blas", ""], "empty"),
    ],
)
def test_bad_input_is_refused_before_anything_is_measured(build, tmp_path, arguments, words):
    bench = Bench(build, tmp_path)
    bench.json.write_text("earlier results")
    bench.run(*arguments, status=2)
    assert bench.stdout == ""
    assert words in bench.stderr
    assert bench.stderr.count("\n") == 1
    assert bench.json.read_text() == "earlier results"


@pytest.mark.gpu
def test_every_variant_runs_on_the_gpu(build, tmp_path):
    bench = Bench(build, tmp_path).run("all", "--quick", env={})
    optional = {"gpu_tf32", "gpu_fp64_emulated"}  # older GPUs and toolkits lack them
    for suite in SUITES:
        expected = (CPU_VARIANTS[suite] | GPU_VARIANTS[suite]) - optional
        assert variants(bench.timed(suite=suite)) >= expected
    for row in bench.timed(variant="gpu_tf32"):
        assert row["error"] > 1e-5
