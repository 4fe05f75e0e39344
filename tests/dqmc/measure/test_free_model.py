"""With U = 0, every number of the results has a closed form."""

import re

import pytest
from exact_results import compared, exact_means
from exact_solvers import Free
from lattice_tools import EXAMPLES, load
from measure_runs import Job, on_cpu_and_gpu, run_all

KEYS = {"nwarm": 0, "npass": 2, "nbin": 2, "tausk": 1, "tdm": 1, "mu_up": 0.3, "mu_dn": -0.2}


def without_u(text):
    """U is the last of the eight numbers in a row of #HAMILT."""
    return re.sub(r"(?m)^((?:[-\d.]+ +){7})[-\d.]+", r"\g<1>0", text)


def free_job(folder, path, device, change=lambda text: text, **keys):
    text = re.sub(r"(?m)^(U|mu|density|projector) .*", "", path.read_text())
    folder.mkdir()
    (folder / path.name).write_text(text)
    for name in re.findall(r"gfile *= *(\S+)", text):
        (folder / name).write_text(change(without_u((EXAMPLES / name).read_text())))
    return Job(KEYS | keys, 2, device, folder / path.name)


def worst_difference(job, results):
    shown = load(job.input, *job.overrides())
    assert not any(shown["u"])
    worst = 0
    for at, differences, errors in compared(results, exact_means(shown, Free(shown), results)):
        assert differences.max() < 1e-10, (job, at)
        assert errors.max() < 1e-10, (job, at)
        worst = max(worst, differences.max())
    return worst


@on_cpu_and_gpu
@pytest.mark.long
def test_every_example(tmp_path, device):
    jobs = [free_job(tmp_path / path.stem, path, device) for path in EXAMPLES.glob("*.in")]
    assert len(jobs) >= 10
    worst = max(map(worst_difference, jobs, run_all(jobs, tmp_path)))
    print(f"\nU = 0 on the {device}: {len(jobs)} examples, largest difference {worst:.1e}")


def without_waves(text):
    return text.split("#PAIR")[0] + "#END\n"


def with_bonds(text):
    return text.replace("#END", "#BONDS\n0 0 0 0 0\n0 1 1 0 0\n0 2 0 1 0\n#END")


def with_slower_down_spins(text):
    return text.replace("0.6  0.6", "0.6  0.2")


@pytest.mark.parametrize(
    ("name", "settings"),
    [
        ("pairing", {"change": without_waves}),
        ("lieb", {"change": with_bonds, "bcond": "1,1"}),
        ("bilayer", {"change": with_slower_down_spins, "symmetric": 1, "beta": 2.1}),
        ("small", {"nx": 3, "tp": 0.3, "bcond": "0.3, -0.7", "symmetric": 1}),
        ("small", {"bcond_up": "0.4, 0.4", "bcond_dn": "1, 0.2"}),
        ("honeycomb", {"bcond": "0.5, 0.25"}),
        ("tilted", {"bcond": "0.5, 1"}),
        ("small", {"nx": 2, "ny": 5, "tp": 0.3, "beta": 20}),
        ("small", {"nx": 7, "ny": 1, "mu_up": 0, "mu_dn": 0, "beta": 0.125}),
    ],
)
@on_cpu_and_gpu
def test_unusual_cases(tmp_path, device, name, settings):
    job = free_job(tmp_path / name, EXAMPLES / f"{name}.in", device, **settings)
    worst_difference(job, job.run(tmp_path))
