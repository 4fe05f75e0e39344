"""What the page says and draws of a simulation."""

import json
import random
import re
from pathlib import Path
from xml.etree import ElementTree

import pytest
import report_samples as samples
from report_tools import assert_sound, command, conclusions, figures, plain, render, save

EXAMPLES = Path(__file__).parents[2] / "examples/dqmc"
COOLING = "Antiferromagnetic structure factor"
CONCLUSIONS = {
    "Spin correlations": "At the largest distance, spin zz is -0.300 ± 0.012, at r = (1, 0, 0).",
    "Green's function, density and pair correlations": "At the largest distance, pair is "
    "0.050 ± 0.012, at r = (1, 0, 0).",
    "Structure factors": "The largest value of spin zz is 1.000 ± 0.012, at k = (3.14, 0, 0).",
    "G(k), which is 1 − n(k)": "The largest value of G is 0.900 ± 0.012, at k = (3.14, 0, 0).",
    "On-site correlations in imaginary time": "Midway, G is 0.200 ± 0.012, at τ = 1.",
    "Time by phase": "Most time, 4 s, went to “moves”.",
    "Time by operation": "Most time, 3 s, went to “product”.",
    "The choice of device and walkers": "After these trials, the run took 8 walkers on the gpu, "
    "and swept for 20 s.",
}


def test_every_plot_has_the_conclusion_that_its_data_give(build, tmp_path):
    page = render(build, tmp_path, samples.dqmc())
    said = {title: conclusions(figure) for title, figure in figures(page).items()}
    assert said == {title: [sentence] for title, sentence in CONCLUSIONS.items()}
    assert "warning the sign is small density 0.877 ± 0.012" in plain(page.read_text())
    assert_sound(page)


def test_the_trotter_error_stands_with_the_observables(build, tmp_path):
    page = render(build, tmp_path, samples.dqmc() | {"trotter_error": 0.00412})
    assert "Trotter error of the energy about 0.0041" in plain(page.read_text())


def test_points_and_error_bars_stand_where_the_axis_says(build, tmp_path):
    figure = figures(render(build, tmp_path, samples.dqmc()))["Spin correlations"]
    down = {t: float(y) for y, t in re.findall(r"tick end.*? y='(.*?)%.*?>(.*?)<", figure)}
    bars = re.findall(r"<line class='line'.*? y1='(.*?)%' y2='(.*?)%'/><svg.*? y='(.*?)%", figure)
    places = [
        down["0"] + (down["0.2"] - down["0"]) * (mean + offset) / 0.2
        for mean in (0.7, -0.3)
        for offset in (-0.012, 0.012, 0)
    ]
    assert [float(y) for bar in bars for y in bar] == pytest.approx(places, abs=0.03)


def test_runs_of_one_model_make_a_curve_against_beta(build, tmp_path):
    other = samples.dqmc(3)
    other["settings"] |= {"density": "0.9", "tp": "-0.25"}
    runs = [samples.dqmc(5), other, samples.dqmc(1)]
    sentence = "The largest is 5.000 ± 0.012, for 2 × 1, U = 4, μ = -0.5 at β = 5."
    figure = figures(render(build, tmp_path, *runs))[COOLING]
    assert conclusions(figure) == [sentence]
    assert "2 × 1, U = 4, t\u2032 = -0.25, n = 0.9" in figure
    assert sorted(len(line.split()) for line in re.findall("points='([^']*) '", figure)) == [1, 2]
    image = ElementTree.parse(render(build, tmp_path, *runs, kind="svg"))
    assert {COOLING, sentence} <= set(image.getroot().itertext())


def test_one_temperature_makes_no_image(build, tmp_path):
    names = save(tmp_path, samples.dqmc(), samples.dqmc())
    result = command(build, tmp_path, "report", *names, "--svg", "image.svg")
    assert (result.returncode, "two temperatures" in result.stderr) == (2, True)


@pytest.mark.parametrize("seed", range(10))
def test_odd_numbers_never_break_a_plot(build, tmp_path, seed):
    generator = random.Random(seed)
    odd = [samples.with_odd_numbers(samples.dqmc(beta), generator) for beta in (1, 2, 3)]
    assert_sound(render(build, tmp_path, *odd))


def test_a_real_run_fills_every_plot_of_its_physics(build, tmp_path):
    short = [f"--set={key}" for key in ("nwarm=2", "npass=10", "tausk=1", "tdm=1", "beta=1")]
    options = ["--device", "cpu", "--walkers", "1", "--profile", "--json", "run.json"]
    ran = command(build, tmp_path, "dqmc", EXAMPLES / "honeycomb.in", *short, *options)
    assert ran.returncode == 0, ran.stderr
    page = render(build, tmp_path, json.loads((tmp_path / "run.json").read_text()))
    assert list(figures(page)) == list(CONCLUSIONS)[:-1]
    assert "Not drawn" not in page.read_text()
    assert_sound(page)
