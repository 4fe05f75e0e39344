"""A run is a function of its input, its seed and its total of walkers."""

import os
import re
import signal

import pytest
from simulator import ENDLESS, SIMULATED, Run, assert_same, needs_hdf5, needs_mpi

# With 3 walkers bins are cut from time, and with 7 they are groups. mu moves every few sweeps.
# "switched" finds that real fields stick, and starts again.
CASES = {
    "fixed mu": {"walkers": 3, "npass": 250},
    "tuned mu": {"walkers": 7, "density": 0.8, "nwarm": 160},
    "complex": {"walkers": 3, "U": -4, "mu": -0.3, "L": 24, "tdm": 0, "every_wrap": 1},
    "switched": {"walkers": 3, "U": 6, "mu": 0, "L": 48, "nwarm": 40},
    "projector": {"walkers": 3, "projector": 1, "theta": 1, "n_up": 1, "n_dn": 3, "U": 2},
}
ON_GPU = ["--device", "gpu"]


@pytest.fixture(scope="module", params=CASES.values(), ids=CASES)
def plain(request, tmp_path_factory):
    run = Run(tmp_path_factory.mktemp("plain"))
    return run.finish(env={"OMP_NUM_THREADS": "1"}, **request.param), request.param


def test_the_cases_cover_both_channels(plain):
    assert plain[0].results["channel"] == ("complex" if "L" in plain[1] else "real")


def test_another_seed_gives_another_run(plain, tmp_path):
    with pytest.raises(AssertionError):
        assert_same(Run(tmp_path).finish(seed=8, **plain[1]), plain[0])


@pytest.mark.threads
def test_threads_make_no_difference(plain, tmp_path):
    assert_same(Run(tmp_path).finish(**plain[1]), plain[0])


@pytest.mark.threads
def test_a_simulated_gpu_makes_no_difference(plain, tmp_path):
    run = Run(tmp_path).finish(*ON_GPU, env=SIMULATED, **plain[1])
    assert (run.results["device"], run.results["turns"]) == ("gpu", 1)
    assert_same(run, plain[0])


@pytest.mark.parametrize("limit", ["SIM_MEMORY_BYTES", "SIM_FREE_BYTES"])
def test_walkers_that_do_not_fit_take_turns(plain, tmp_path, limit):
    run = Run(tmp_path)
    tiny = SIMULATED | {"SIM_MEMORY_BYTES": "1"}
    refusal = run.refuse(*ON_GPU, env=tiny, channel=plain[0].results["channel"], **plain[1])
    one_walker = float(re.search(r"need ([\d.]+) KiB", refusal)[1]) * 1024
    run.finish(*ON_GPU, env=SIMULATED | {limit: str(1.5 * one_walker)}, **plain[1])
    assert run.results["turns"] > 1
    assert_same(run, plain[0])


@pytest.mark.parametrize("keys", [{"L": 91}, {"projector": 1, "theta": 12, "L": 13}])
def test_few_products_are_kept_where_all_do_not_fit(tmp_path, keys):
    keys = keys | {"walkers": 1, "nx": 6, "ny": 2, "mu": 0, "U": 2, "nwrap": 2, "nwarm": 3}
    keys |= {"npass": 4, "tausk": 1, "channel": "complex"}
    roomy = Run(tmp_path / "roomy").finish(*ON_GPU, env=SIMULATED, **keys)
    run = Run(tmp_path / "tight")
    refusal = run.refuse(*ON_GPU, env=SIMULATED | {"SIM_MEMORY_BYTES": "1"}, **keys)
    least = float(re.search(r"need ([\d.]+) KiB", refusal)[1]) * 1024
    run.finish(*ON_GPU, env=SIMULATED | {"SIM_MEMORY_BYTES": str(1.25 * least)}, **keys)
    assert "few products" in run.stderr
    assert "few products" not in roomy.stderr
    assert run.results["tau_correlations"] == roomy.results["tau_correlations"]
    assert run.results["wrap_error"] == roomy.results["wrap_error"]
    assert run.results["observables"]["energy"]["error"] > 0
    assert (run / "fields.txt").read_text() == (roomy / "fields.txt").read_text()


@needs_hdf5
@pytest.mark.threads
def test_stops_and_changes_of_device_make_no_difference(plain, tmp_path):
    run = Run(tmp_path)
    for sweep, options in enumerate([[], ON_GPU, []], 1):
        run.stop_after_a_sweep(*options, env=SIMULATED, **plain[1])
        assert f"stopped at sweep {sweep} of" in run.stderr
    assert not (run / "run.out").exists()
    assert "at sweep 3 of" in run.finish(**plain[1] | {"walkers": None}).stderr
    assert_same(run, plain[0])


@needs_hdf5
def test_an_extended_run_is_the_long_one(plain, tmp_path):
    run = Run(tmp_path).finish(**plain[1] | {"npass": 50})
    assert run.finish("--resume", **plain[1]).results["resumed_at_sweep"] > 20
    assert_same(run, plain[0])


@needs_hdf5
def test_a_stop_between_two_measurements_makes_no_difference(tmp_path):
    """It comes just as the bins have made room for the next."""
    run = Run(tmp_path / "stopped").finish(walkers=7, npass=28)
    assert "at sweep 25 of" in run.stop_after_a_sweep("--resume", walkers=7).stderr
    assert_same(run.finish(walkers=7), Run(tmp_path / "unbroken").finish(walkers=7))


def resume_and_compare(run, folder, *options, **settings):
    """Takes an endless run a little further, and sets it against an unbroken one."""
    done = int(
        re.search(r"stopped at sweep (\d+)", run.stop_after_a_sweep(npass=ENDLESS).stderr)[1]
    )
    npass = 3 * (done + 30)
    assert run.finish(*options, npass=npass, **settings).results["resumed_at_sweep"] == done
    assert_same(run, Run(folder).finish(npass=npass))


@needs_hdf5
def test_sigkill_and_resume_is_the_unbroken_run(tmp_path):
    run = Run(tmp_path / "killed")
    process = run.start("--checkpoint-every", "0.01", npass=ENDLESS)
    for _ in range(3):
        run.await_checkpoint(process)
    process.kill()
    run.wait(process, -signal.SIGKILL)
    resume_and_compare(run, tmp_path / "unbroken")


@needs_hdf5
@pytest.mark.parametrize("operations", [3000, 20000])
def test_a_lost_gpu_leaves_a_checkpoint_that_the_cpu_resumes(tmp_path, operations):
    run = Run(tmp_path / "lost").stop_after_a_sweep()
    failing = SIMULATED | {"SIM_FAIL_AT": str(operations)}
    run.end(1, *ON_GPU, "--checkpoint-every", "1e-9", npass=ENDLESS, env=failing)
    assert "the last checkpoint is intact" in run.stderr
    resume_and_compare(run, tmp_path / "unbroken")


@needs_mpi
def test_ranks_make_no_difference(plain, tmp_path):
    ranks = 4 if plain[1]["walkers"] == 3 else 2  # so that one rank has no walker
    run = Run(tmp_path).finish(ranks=ranks, **plain[1])
    assert run.results["ranks"] == ranks
    assert run.stdout.count("double_occupancy") == 1
    assert_same(run, plain[0])


@needs_mpi
@needs_hdf5
def test_a_signal_to_any_rank_stops_all_and_other_ranks_resume(tmp_path):
    run = Run(tmp_path / "stopped")
    note_rank = ["sh", "-c", 'echo $$ >../rank$OMPI_COMM_WORLD_RANK; exec "$@"', "sh"]
    process = run.start("--checkpoint-every", "0.01", ranks=2, launcher=note_rank, npass=ENDLESS)
    run.await_checkpoint(process)
    os.kill(int((tmp_path / "rank1").read_text()), signal.SIGTERM)
    assert run.wait(process, 3).stderr.count("stopped at sweep") == 1
    resume_and_compare(run, tmp_path / "unbroken", ranks=3)


@needs_mpi
@pytest.mark.parametrize(
    ("change", "status", "words"),
    [
        ("export SIM_FAIL_AT=3000", 1, "breakeven: rank 1: "),
        ('set -- "$@" --set U=5', 2, "rank 1: its input or options differ"),
    ],
)
def test_an_error_on_one_rank_ends_all(tmp_path, change, status, words):
    on_rank_1 = ["sh", "-c", f'[ $OMPI_COMM_WORLD_RANK = 0 ] || {change}; exec "$@"', "sh"]
    run = Run(tmp_path)
    run.end(status, *ON_GPU, ranks=2, launcher=on_rank_1, env=SIMULATED, npass=ENDLESS)
    assert run.stderr.count(words) == 1


@pytest.mark.parametrize(
    ("options", "ranks"),
    [
        (ON_GPU, 0),
        pytest.param([], 2, marks=needs_mpi),
        pytest.param(ON_GPU, 0, marks=pytest.mark.gpu),
    ],
    ids=["simulated", "ranks", "gpu"],
)
def test_a_mild_phase_is_found_anywhere(tmp_path, request, options, ranks):
    keys = {"walkers": 1, "U": -4, "mu_up": -0.2, "mu_dn": -0.3, "L": 24, "tausk": 1, "npass": 600}
    env = SIMULATED if request.node.callspec.id == "simulated" else None
    run = Run(tmp_path / "there").finish(*options, ranks=ranks, env=env, **keys)
    assert "starting again with complex" in run.stderr
    assert_same(run, Run(tmp_path / "forced").finish(channel="complex", **keys))


@pytest.mark.gpu
@pytest.mark.parametrize("ranks", [0, pytest.param(2, marks=needs_mpi)])
def test_the_gpu_makes_no_difference(plain, tmp_path, ranks):
    run = Run(tmp_path).finish(*ON_GPU, "--profile", ranks=ranks, **plain[1])
    assert run.results["device"] == "gpu"
    assert sum(row["seconds"] for row in run.results["profile"]) > 0
    assert_same(run, plain[0])


@pytest.mark.gpu
@needs_hdf5
@pytest.mark.parametrize(
    "keys", [{}, {"channel": "complex", "mu": 0}, {"U": -4, "L": 24, "tdm": 0, "every_wrap": 1}]
)
def test_a_larger_run_moves_between_gpu_and_cpu(tmp_path, keys):
    larger = {"nx": 10, "ny": 10, "L": 20, "nwarm": 4, "walkers": 5} | keys
    run = Run(tmp_path / "moved").finish(*ON_GPU, npass=20, **larger)
    run.finish("--resume", npass=40, **larger).finish("--resume", *ON_GPU, npass=60, **larger)
    assert_same(run, Run(tmp_path / "unbroken").finish(npass=60, **larger))
