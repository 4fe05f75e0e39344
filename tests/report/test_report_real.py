"""The page for what the other commands really write."""

import json
import re
from pathlib import Path

import pytest
from report_tools import assert_sound, command, conclusions, figures, plain, render

# A few rows of each suite, from an H100.
RESULTS = Path(__file__).parent / "h100"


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
    size = "x".join(map(str, top["sizes"]))
    assert f"dgemm at size {size} on the {top['route']} route" in conclusions(figure)[0]
    assert re.search(r"dgemm (\d{3})x\1x\1 cpu 3 ", plain(figure))
    top_of_page = plain(page.read_text().split("</style>")[1].split("<dl>")[0])
    assert account["verdict"].replace("`", "") in top_of_page
    assert figure.count("class='bar'") == len(account["calls"]) >= 2
    assert "report_program <a>" in plain(page.read_text())


def test_run_without_a_call(build, tmp_path, produce):
    account = produce("run", "--report", "real.json", "--", build / "bin/breakeven", "--version")
    assert "breakeven loaded no BLAS" in plain(render(build, tmp_path, account).read_text())


def test_trace_of_a_program_without_cuda(build, tmp_path, produce):
    trace = produce("trace", "--report", "real.json", "--", "true")
    page = render(build, tmp_path, trace)
    assert_sound(page)
    assert trace["findings"][0]["text"] in plain(page.read_text())


def test_trace_with_a_fake_cupti(build, tmp_path, produce, monkeypatch):
    if not (build / "lib/libbreakeven_trace.so").exists():
        pytest.skip("built without CUPTI")
    monkeypatch.setenv("BREAKEVEN_CUPTI", str(build / "tests/bin/libcupti_fake.so"))
    program = build / "tests/bin/trace_stand_in"
    trace = produce("trace", "--report", "real.json", "--", program, "inject")
    page = render(build, tmp_path, trace)
    assert_sound(page)
    assert "“add(float*)”" in conclusions(figures(page)["Kernels"])[0]
    assert "“device to host, pinned”" in conclusions(figures(page)["Copies"])[0]
    assert "class='hue1'" in figures(page)["Where the time went"]
    for words in ("Fake GPU", trace["notes"][0], trace["findings"][0]["remedy"]):
        assert words in plain(page.read_text())


def assert_agrees_with_bench(page, results):
    """Every row has its figure, and the page finds the break-even that bench found."""
    assert_sound(page)
    assert "Other rows" not in page.read_text()
    assert "Not drawn" not in page.read_text()
    marks = {"cublas_copies": "break-even", "cublas_resident": "resident"}
    for kind in ("double", "float"):
        wins = [win for win in results["break_even"] if win["type"] == kind]
        expected = {f"{marks[w['variant']]} at {w['n']:,}" for w in wins if w["variant"] in marks}
        figure = figures(page)[f"Break-even {kind}"]
        assert set(re.findall("<text class='mark.*?>(.*?)<", figure)) == expected


def test_bench_on_a_simulated_gpu(build, tmp_path, produce, monkeypatch):
    for variable, library in [
        ("BREAKEVEN_EXPERIMENTS", "sim_experiments"),
        ("BREAKEVEN_BACKEND", "breakeven_sim"),
        ("SIM_NVBLAS", "sim_nvblas"),
    ]:
        monkeypatch.setenv(variable, str(build / f"tests/bin/lib{library}.so"))
    outputs = ["--json", "real.json", "--html", "direct.html"]
    results = produce(
        "bench", "gemm", "vector", "transfer", "--quick", "--host-memory", "200K", *outputs
    )
    page = render(build, tmp_path, results)
    assert_agrees_with_bench(page, results)
    assert "the GPU" in conclusions(figures(page)["Break-even double"])[0]
    assert "the kernel alone moves" in conclusions(figures(page)["Effective bandwidth float"])[0]
    assert (
        "At best the link reaches" in conclusions(figures(page)["Bandwidth against size upload"])[0]
    )
    assert figures(tmp_path / "direct.html").keys() == figures(page).keys()


def test_the_librarys_suites_on_a_simulated_gpu(build, tmp_path, produce, monkeypatch):
    for variable, library in ("EXPERIMENTS", "sim_experiments"), ("BACKEND", "breakeven_sim"):
        monkeypatch.setenv(f"BREAKEVEN_{variable}", str(build / f"tests/bin/lib{library}.so"))
    results = produce("bench", "kernels", "--quick", "--json", "real.json")
    timed = {row["variant"] for row in results["results"] if row["seconds"]}
    assert timed > {"breakeven", "cublas", "device_copy", "divide_permute", "lu", "form_q"}
    assert all(row["error"] < 1e-5 for row in results["results"] if row["seconds"])
    page = render(build, tmp_path, results)
    assert_sound(page)
    assert "Other rows" not in page.read_text()
    assert "bare cuBLAS" in conclusions(figures(page)["Products on resident data double"])[0]


def test_the_rivals_of_the_hybrid_route_and_of_the_network(build, tmp_path):
    def rows(suite, times, **shape):
        return [
            {"suite": suite, "variant": name, "seconds": time, "flops": 1e9, **shape}
            for name, time in times.items()
        ]

    results = [
        *rows(
            "hybrid", {"cpu": 4, "gpu": 3, "hybrid": 2}, table="9x9x9", n=9, k=9, memory="pinned"
        ),
        *rows(
            "hybrid", {"cpu": 1, "gpu": 3, "hybrid": 2}, table="4x4x4", n=4, k=4, memory="pinned"
        ),
        *rows("rnn", {"cpu": 6, "plain_port": 1, "by_hand": 4, "breakeven": 5}, n=64, batch=8),
    ]
    page = render(build, tmp_path, {"format": 1, "kind": "bench", "results": results})
    said = {title: conclusions(figure)[0] for title, figure in figures(page).items()}
    assert (
        "from 0.5× (4x4x4) to 1.5× (9x9x9)" in said["Each device alone, and both together pinned"]
    )
    assert "from 0.8× (n = 64)" in said["One step of training batch 8"]


@pytest.mark.parametrize("suite", ["hybrid", "kernels", "rnn", "dqmc"])
def test_kept_results_of_one_suite(build, tmp_path, suite):
    results = json.loads((RESULTS / f"{suite}.json").read_text())
    page = render(build, tmp_path, results)
    assert_sound(page)
    assert "Other rows" not in page.read_text()
    assert all(conclusions(figure) for figure in figures(page).values())


def test_kept_results(build, tmp_path):
    results = json.loads((RESULTS / "bench.json").read_text())
    assert_agrees_with_bench(render(build, tmp_path, results), results)
