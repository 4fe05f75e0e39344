"""The bins in OFILE.h5, and `breakeven.dqmc`."""

import re
import sys

import numpy as np
import pytest
from simulator import BUILD, CHECKPOINT, Run, needs_hdf5

pytestmark = [needs_hdf5, pytest.mark.filterwarnings("ignore::UserWarning")]
GREEN = "tau_transforms/green"


@pytest.fixture(scope="module")
def dqmc():
    pytest.importorskip("h5py")
    with pytest.MonkeyPatch.context() as patch:
        patch.syspath_prepend(BUILD / "python")
        import breakeven

        yield breakeven.dqmc
    for name in [name for name in sys.modules if name.split(".")[0] == "breakeven"]:
        del sys.modules[name]


CASES = {
    "unequal bins": {"walkers": 7, "U": 6, "nx": 3, "ny": 2, "L": 16},
    "wider errors": {"U": 8, "mu": 0, "L": 64, "channel": "complex", "npass": 60},
    "projector": {"projector": 1, "theta": 1, "bcond": 0.5},
}


@pytest.fixture(scope="module", params=CASES)
def finished(request, dqmc, tmp_path_factory):
    run = Run(tmp_path_factory.mktemp("run")).finish(**CASES[request.param])
    results = dqmc.load(run / "run.h5")
    is_widened = "allowances/observables/energy" in results.data
    assert is_widened or request.param != "wider errors"
    return run, results


def test_the_jackknife_gives_every_error(finished):
    run, results = finished
    assert len(results) > 60
    for name, (mean, error) in results.items():
        again = results.jackknife(lambda values, name=name: values[name])
        assert np.all(np.isfinite(error)), name
        assert np.array_equal(again.mean, mean), name
        assert again.error == pytest.approx(error, rel=1e-6, abs=1e-13), name
    printed = re.findall(r"(?m)^([a-z_H]+) +\S+ +\+- (\S+)", run.stdout)
    assert len(printed) > 8
    for name, text in printed:
        error = results.jackknife(lambda values, name=name: values[name]).error
        assert f"{error:.{len(text) - 2}f}" == text


def test_the_bins_give_the_means_and_the_jackknife(finished):
    results = finished[1]
    weights = results.data["bins/weights"]
    for name in ("observables/energy", GREEN):
        bins = results.bins(name)
        assert np.average(bins, 0, weights) == pytest.approx(results[name].mean)
        others = np.average(bins[1:], 0, weights[1:])
        assert others == pytest.approx(results.data[f"jackknife/{name}"][0])


def test_a_derived_quantity_keeps_the_correlations(dqmc):
    results = dqmc.run(nx=4, ny=1, U=3, beta=1, nwarm=10, npass=200, seed=1, device="cpu")
    total = results.jackknife(lambda v: v["hopping_energy"] + 3 * v["double_occupancy"])
    assert total == pytest.approx(results["energy"])
    ratio = results.jackknife(lambda v: v["interaction_energy"] / v["double_occupancy"])
    assert ratio == pytest.approx((3, 0), abs=1e-12)


def test_the_covariance_of_g(finished):
    results = finished[1]
    stored = results.data[f"covariances/{GREEN}"]
    errors = results[GREEN].error
    assert stored.shape == (*errors.shape, len(results.data["tau"]))
    assert np.einsum("...ii->...i", stored) == pytest.approx(errors**2)
    if f"allowances/{GREEN}" not in results.data:
        assert results.covariance(GREEN) == pytest.approx(stored, abs=1e-15)


def test_run_is_the_command(dqmc, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    run = Run(tmp_path).finish(bcond="0.5, 0", symmetric=1)
    with pytest.warns(UserWarning, match="bcond is applied"):
        results = dqmc.run(
            run / "run.in", walkers=3, device="cpu", bcond=np.array([0.5, 0]), symmetric=True
        )
    assert results["energy"].mean == pytest.approx(run.results["observables"]["energy"]["mean"])
    assert results.data["settings/nx"] == "4"


def test_what_cannot_be_done_is_said(dqmc, finished):
    with pytest.raises(ValueError, match="dtau = -1 must be positive"):
        dqmc.run(dtau=-1)
    with pytest.raises(ValueError, match="does not hold the results"):
        dqmc.load(finished[0] / CHECKPOINT)
    with pytest.raises(ValueError, match="not an HDF5 file"):
        dqmc.load(finished[0] / "run.json")
    with pytest.raises(KeyError, match="enrgy"):
        finished[1].jackknife(lambda values: values["enrgy"])
