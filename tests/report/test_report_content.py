"""What the page says and draws, for figures whose meaning is known."""

import math
import random
import re
from xml.etree import ElementTree

import pytest
import report_samples as samples
from report_tools import assert_sound, conclusions, figures, plain, polylines, render

CONCLUSIONS = {
    "Break-even double": "With copies at each call, the GPU beats the CPU from n = 512. "
    "On resident data, the GPU beats the CPU from n = 128. "
    "At n = 8,192, breakeven runs at 20× the CPU's speed.",
    "Where the time goes in cuBLAS with copies double": "Copies take 75.1% of the time at n = 8, "
    "and 88% at n = 8,192.",
    "Many small products, or one large float": "At n = 10 the quickest is CPU (500 ms), and the "
    "slowest cuBLAS with copies (400 s, extrapolated). "
    "At n = 30,000 only cuBLAS with copies (2 s) was timed.",
    "Speed against error n = 3,000": "On the GPU, FP32 runs at 64× the speed of FP64, with an "
    "error of 1e-6 against 1e-15. TF32 runs at 4× the speed of FP32, with 300× its error.",
    "Effective bandwidth float": "At n = 100,000,000 the kernel alone moves 2 TB/s, and with its "
    "copies 8 GB/s. With copies, the GPU does not beat the CPU at n = 100,000,000, the largest "
    "measured.",
    "Bandwidth against size upload": "At best the link reaches 6 GB/s pageable, 50 GB/s pinned; "
    "even a pinned copy of 8 B takes 7 µs.",
    "Roofline, without the copies": "Memory limits the GPU (2 TB/s) below 5 operations per byte, "
    "and arithmetic (10 Top/s) above. Memory limits the CPU (80 GB/s) below 10 operations per "
    "byte, and arithmetic (800 Gop/s) above.",
    "Break-even, with the copies": "With its copies, the GPU beats all cores from 1,000 "
    "operations.",
    "Where the GPU's time goes, working in a register": "Copies take 99.6% of the time at 1 "
    "operation, and 50% at 10,000 operations.",
    "Throughput against threads": "The GPU needs 131,072 threads to reach 90% of its best rate, "
    "10 Top/s.",
    "Time by routine, size and route": "BLAS took 40% of a run of 10 s. The largest part of the "
    "time in BLAS, 75%, went to dgemm at size 4096-8191 on the gpu route.",
    "Time plain and now, by routine": "The run took 10 s. Plain, which is without breakeven, it "
    "would have taken an estimated 40 s.",
    "Where the time went": "Of 1 s in all, the largest part, 60%, is “copies”.",
    "Kernels": "Of 100 ms in all, the largest part, 100%, is “void add<float, 256>(float*)”.",
    "Copies": "Of 600 ms in all, the largest part, 100%, is “host to device, pageable”.",
    "Idle time, by the length of the gap": "Of 100 µs in all, the largest part, 100%, is "
    "“gaps from 10 µs”.",
}


@pytest.fixture(scope="module")
def page(build, tmp_path_factory):
    folder = tmp_path_factory.mktemp("page")
    return render(build, folder, samples.bench(), samples.run(), samples.trace())


def test_every_plot_has_the_conclusion_that_its_data_give(page):
    said = {title: conclusions(figure) for title, figure in figures(page).items()}
    assert said == {title: [sentence] for title, sentence in CONCLUSIONS.items()}
    assert_sound(page)


def test_points_and_marks_stand_where_the_axes_say(page):
    figure = figures(page)["Break-even double"]
    across = {t: float(x) for x, t in re.findall(r"tick middle[^']*' x='(.*?)%.*?>(.*?)<", figure)}
    down = {plain(t): float(y) for y, t in re.findall(r"tick end.*? y='(.*?)%.*?>(.*?)<", figure)}

    def place(n, rate):
        x = across["10"] + (across["100"] - across["10"]) * math.log10(n / 10)
        y = down["1 G"] + (down["1 T"] - down["1 G"]) * math.log10(rate / 1e9) / 3
        return pytest.approx((x, y), abs=0.1)

    rows = [row for row in samples.gemm(1e11) if row["table"] == "sweep"]
    places = {(r["variant"], r["n"]): place(r["n"], r["flops"] / r["seconds"]) for r in rows}
    points = [(float(x), float(y)) for x, y in re.findall("<svg x='(.*?)%' y='(.*?)%'", figure)]
    assert len(points) == len(rows)
    assert all(expected in points for expected in places.values())
    rings = re.findall(r"<svg x='([\d.]*)%'><line.*? cy='(.*?)%", figure)
    assert [(float(x), float(y)) for x, y in rings] == [
        places["cublas_copies", 512],
        places["cublas_resident", 128],
    ]


def test_bars_are_split_in_proportion(page):
    classic = figures(page)["Many small products, or one large float"]
    widths = [float(width) for width in re.findall("width:(.*?)%", classic)]
    assert widths == pytest.approx([0.125, 100, 75, 25, 100, 50, 50], abs=0.01)


@pytest.mark.parametrize(
    ("wins", "words"),
    [
        ("-+-++", "beats the CPU from n = 4."),
        ("+++++", "beats the CPU from n = 1, the least measured."),
        ("++++-", "does not beat the CPU at n = 5, the largest measured."),
        ("--+ +", "beats the CPU from n = 3."),
        ("     ", "No GPU was measured"),
    ],
)
def test_the_break_even_is_where_the_gpu_wins_for_good(build, tmp_path, wins, words):
    rows = []
    for n, sign in enumerate(wins, 1):
        size = {"table": "sweep", "type": "float", "n": n, "flops": 1e9}
        rows.append(samples.row("gemm", "cpu", 2, **size))
        if sign != " ":
            rows.append(samples.row("gemm", "cublas_copies", 1 if sign == "+" else 2, **size))
    page = render(build, tmp_path, samples.bench() | {"results": rows[::-1]})
    figure = figures(page)["Break-even float"]
    assert words in conclusions(figure)[0]
    assert ("class='ring'" in figure) == words.startswith("beats")


def test_skipped_extrapolated_and_sampled_rows_are_marked(build, tmp_path):
    bench = samples.bench() | {"interrupted": True}
    bench["results"][0]["status"] = "extrapolated"
    bench["results"][1] |= {"status": "skipped", "note": "failed: wrong result"}
    bench["results"].append(samples.row("gemm", "nvblas", None, status="skipped", note="absent"))
    page = render(build, tmp_path, bench, samples.run())
    sweep = figures(page)["Break-even double"]
    assert sweep.count("%'><path class='point hollow'") == 1
    assert sweep.count("%'><path class='point'") == 22
    for words in [
        "CPU extrapolated 8",
        "skipped cuBLAS, data resident: failed: wrong result",
        "skipped NVBLAS: absent",
        "skipped CPU: too little memory",
        "cuBLAS with copies extrapolated 400 s",
        "dgemm sampled 8-15",
        "interrupted",
    ]:
        assert words in plain(page.read_text())


def test_an_unknown_suite_gets_a_plain_table(page):
    section = plain(page.read_text().split("<h2>later</h2>")[1])
    assert "The first is the only one." in section
    assert "variant seconds spread walkers peak bytes note" in section
    assert "first 250 ms 1% 64 1 MiB second skipped – 1% – – no GPU" in section


def test_rows_that_no_figure_takes_are_not_lost(build, tmp_path):
    bench = samples.bench()
    bench["results"].append(samples.row("gemm", "novel", 3, table="tall", n=7))
    assert "novel 3 s 1% tall 7" in plain(render(build, tmp_path, bench).read_text())


def test_files_overlay_each_with_its_own_break_even(build, tmp_path):
    page = render(build, tmp_path, samples.bench(), samples.run(), samples.bench(cpu_rate=1e12))
    figure = figures(page)["Break-even double"]
    first, second = conclusions(figure)
    assert first.startswith("A With copies at each call, the GPU beats the CPU from n = 512.")
    assert second.startswith("C With copies at each call, the GPU beats the CPU from n = 2,048.")
    assert "C: break-even at 2,048" in figure
    assert [figure.count(f"<polyline class='line dash{file}'") for file in (0, 1)] == [4, 4]
    assert figure.count("<table>") == 2


@pytest.mark.parametrize(
    ("change", "words"),
    [
        ({"blas_seconds": 25}, "BLAS took 25 s, summed over threads and processes, in a run of 10"),
        ({"saved_seconds": -2}, "took an estimated 1.2 times as long as without breakeven"),
        ({"calls": []}, "The program made no BLAS calls"),
        ({"command": None}, "GPU the GPU was busy"),
    ],
)
def test_unusual_runs(build, tmp_path, change, words):
    assert words in plain(render(build, tmp_path, samples.run() | change).read_text())


def test_a_trace_shows_its_findings_and_notes(page):
    assert "Findings Bound by copies. Copy less. A process ended early." in plain(page.read_text())


def test_curves_and_bars_past_the_limit_are_counted(build, tmp_path):
    bench, trace = samples.bench(), samples.trace()
    bench["results"] = [samples.row("scale", f"v{i}", 1, threads=1, flops=1) for i in range(30)]
    trace["kernels"] = [{"name": f"k{i}", "seconds": 1 + i} for i in range(30)]
    shown = figures(render(build, tmp_path, bench, trace))
    assert "9 more are not drawn" in shown["Throughput against threads"]
    assert re.findall("<span>(k.*?)<", shown["Kernels"]) == [f"k{i}" for i in range(29, 9, -1)]
    assert "The table has 10 more" in shown["Kernels"]


@pytest.mark.parametrize("seed", range(30))
def test_odd_numbers_never_break_a_plot(build, tmp_path, seed):
    generator = random.Random(seed)
    documents = [samples.bench(), samples.bench(), samples.run(), samples.trace()]
    odd = [samples.with_odd_numbers(document, generator) for document in documents]
    assert_sound(render(build, tmp_path, *odd))


def test_a_row_that_cannot_be_drawn_is_counted(build, tmp_path):
    bench = samples.bench()
    for row, seconds in zip(bench["results"], [0, -1, None, 1e300], strict=False):
        row["seconds"] = seconds
    assert "Not drawn: 4 rows" in figures(render(build, tmp_path, bench))["Break-even double"]


def test_the_image_is_the_break_even_plot_with_its_machine(build, tmp_path):
    image = render(build, tmp_path, samples.run(), samples.bench(), kind="svg")
    lines = ElementTree.parse(image).iter("{http://www.w3.org/2000/svg}text")
    text = " ".join(" ".join(line.text for line in lines).split())
    assert CONCLUSIONS["Break-even double"] in text
    assert "Some GPU · Some CPU, 4 threads · Some BLAS" in text
    assert "break-even at 512" in text
    assert_sound(image)


def test_the_image_needs_no_browser(build, tmp_path):
    """Image viewers paint CSS variables black, and thicken a line that is stretched."""
    markup = render(build, tmp_path, samples.bench(), kind="svg").read_text()
    assert "var(" not in markup
    area = re.search(r"<svg x='\d+' y='\d+' width='(\d+)' height='(\d+)'>", markup).groups()
    boxes, corners = zip(*polylines(markup), strict=True)
    assert set(boxes) == {area}
    points = re.findall("<svg x='([^']*)%' y='([^']*)%'><path", markup)
    assert [place for line in corners for corner in line for place in corner] == pytest.approx(
        [float(place) for point in points for place in point], abs=0.01
    )
