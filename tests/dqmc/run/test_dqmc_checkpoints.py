"""When checkpoints are made, which are refused, and that nothing is lost."""

import os
import pty
import re
import shutil
import signal
import time
from pathlib import Path

import pytest
from simulator import CHECKPOINT, ENDLESS, Run, assert_same, needs_hdf5

pytestmark = needs_hdf5


@pytest.fixture
def run(tmp_path):
    return Run(tmp_path)


@pytest.fixture(scope="module")
def finished(tmp_path_factory):
    """The files of a finished run."""
    return Run(tmp_path_factory.mktemp("finished")).finish().files()


def sweep_in(text, word):
    return int(re.search(rf"{word} .*?at sweep (\d+)", text)[1])


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM, signal.SIGHUP, signal.SIGXCPU])
def test_sigusr1_saves_and_goes_on_and_the_others_save_and_stop(run, number):
    process = run.start(npass=ENDLESS)
    assert "3 walkers on" in process.stderr.readline()
    process.send_signal(signal.SIGUSR1)
    deadline = time.monotonic() + 60
    while not (run / CHECKPOINT).exists() and time.monotonic() < deadline:
        time.sleep(0.005)
    first = run.files().get(CHECKPOINT)
    process.send_signal(number)
    stopped = sweep_in(run.wait(process, 3).stderr, "stopped")
    assert first not in (None, run.files()[CHECKPOINT])
    # A smaller npass gives the results so far.
    results = run.finish(npass=1).results
    assert results["resumed_at_sweep"] == stopped
    assert results["npass"] >= 3 * (stopped - 20)


def test_under_nohup_a_hang_up_stops_nothing(run):
    process = run.start("--checkpoint-every", "0.01", launcher=["nohup"], npass=ENDLESS)
    run.await_checkpoint(process)
    process.send_signal(signal.SIGHUP)
    for _ in range(3):
        run.await_checkpoint(process)
    process.terminate()
    run.wait(process, 3)


@pytest.mark.long
def test_sigterm_saves_without_waiting_for_a_long_sweep(run):
    """On a terminal, the progress shows when the first sweep has ended."""
    large = {"nx": 24, "ny": 24, "L": 60, "tdm": 0, "ntry": 0, "walkers": 1}
    screen, terminal = pty.openpty()
    process = run.start(stderr=terminal, **large)
    os.close(terminal)

    def await_words(words):
        shown = b""
        while words not in shown:
            shown += os.read(screen, 1)

    try:
        await_words(b"warming up")
        process.terminate()
        await_words(b"holds sweep 1;")
    finally:
        process.kill()
        os.close(screen)
    run.wait(process, -signal.SIGKILL)
    (run / "run.checkpoint.lock").unlink()
    assert "which is unfinished: its U differs" in run.refuse(U=5, **large)


def test_one_ofile_serves_one_run_at_a_time_and_a_kill_frees_it(run):
    process = run.start("--checkpoint-every", "0.01", npass=ENDLESS)
    try:
        run.await_checkpoint(process)
        for options in ([], ["--restart"], ["--no-mpi", "--set", "U=5"]):
            assert "another run is using this ofile" in run.end(2, *options).stderr
        run.finish(ofile="other")
    finally:
        process.kill()
    run.wait(process, -signal.SIGKILL)
    for name in (f"{CHECKPOINT}.123.tmp", "run.out.4.tmp", "run.out.mine.tmp"):
        (run / name).touch()
    assert run.finish(npass=1).results["resumed_at_sweep"] > 0
    assert [name for name in run.files() if name.endswith(("tmp", "lock"))] == ["run.out.mine.tmp"]


@pytest.mark.parametrize("limit", ["0.3", "0.005m", "0:00:01"])
def test_the_time_limit_stops_a_run(run, limit):
    assert sweep_in(run.end(3, "--time-limit", limit, npass=ENDLESS).stderr, "stopped") >= 1


def test_the_interval_that_was_learnt_is_kept_unless_its_settings_change(run):
    adapting = {"fixwrap": 0, "nwrap": 8, "north": 8, "difflim": 1e-15}
    learnt = run.finish(**adapting).results["nwrap"]
    assert learnt < 8
    assert run.finish("--resume", npass=200, **adapting).results["nwrap"] == learnt
    assert run.finish("--resume", npass=300, nwrap=8, north=8).results["nwrap"] == 8


@pytest.mark.parametrize(
    ("change", "words"),
    [
        ({"U": 5}, "its U differs"),
        ({"mu": 0}, "its mu differs"),
        ({"t": 1.1}, "its hopping differs"),
        ({"dtau": 0.1}, "its dtau differs"),
        ({"nx": 2, "ny": 2}, "its hopping differs"),
        ({"L": 12}, "it has L = 8, not 12"),
        ({"seed": 8}, "it has seed = 7, not 8"),
        ({"walkers": 4}, "it has walkers = 3, not 4"),
        ({"tdm": 0}, "it has tdm = 1, not 0"),
        ({"density": 0.9}, "its density differs"),
    ],
)
def test_another_runs_checkpoint_is_refused(run, finished, change, words):
    (run / CHECKPOINT).write_bytes(finished[CHECKPOINT])
    assert words in run.refuse("--resume", **change)


def test_an_unfinished_run_is_set_aside_only_when_asked(run):
    unfinished = run.stop_after_a_sweep().files()[CHECKPOINT]
    assert "which is unfinished: its U differs" in run.refuse(U=5)
    assert run.finish("--restart", U=5).results["resumed_at_sweep"] == 0
    assert run.files()[CHECKPOINT + ".previous"] == unfinished


def test_a_finished_runs_files_are_kept_apart_from_the_next_runs(run):
    assert "--resume: cannot read run.checkpoint.h5" in run.refuse("--resume")
    earlier = run.finish().files()
    run.stop_after_a_sweep(U=5, tdm=0)
    assert "earlier files are kept as NAME.previous" in run.stderr
    for name in ("run.out", "run.tdm.out", "run.geometry", "run.h5", CHECKPOINT):
        assert run.files()[name + ".previous"] == earlier[name]
        assert name == CHECKPOINT or not (run / name).exists()
    run.finish(U=5, tdm=0)
    assert run.finish(U=5, tdm=0).results["resumed_at_sweep"] == 0


def flipped(data, share):
    place = int(share * (len(data) - 1))
    return data[:place] + bytes([data[place] ^ 1]) + data[place + 1 :]


def sealed(body):
    checksum = 0xCBF29CE484222325
    for byte in body:
        checksum = (checksum ^ byte) * 0x100000001B3 % 2**64
    return body + f"\nbreakeven dqmc {'checkpoint':24} fnv1a {checksum:016x}\n".encode()


DAMAGE = {
    "empty": (lambda data: b"", "is not a checkpoint"),
    "text": (lambda data: b"nx = 4\n" * 50, "is not a checkpoint"),
    "cut short": (lambda data: data[: len(data) // 2], "has been cut short"),
    "a result": (None, "is not a checkpoint"),
    "first bit": (lambda data: flipped(data, 0), "its checksum is wrong"),
    "middle bit": (lambda data: flipped(data, 0.5), "its checksum is wrong"),
    "last bit": (lambda data: flipped(data, 1), "its checksum is wrong"),
}


@pytest.mark.parametrize("kind", DAMAGE)
def test_a_damaged_checkpoint_is_refused_and_left_untouched(run, finished, kind):
    damage, words = DAMAGE[kind]
    (run / CHECKPOINT).write_bytes(damage(finished[CHECKPOINT]) if damage else finished["run.h5"])
    assert words in run.refuse()
    assert CHECKPOINT in run.refuse("--start-from", CHECKPOINT, "--restart")


@pytest.mark.parametrize(
    ("name", "value", "words"),
    [("format", 4, "has format 4, and this release reads up to 3"), ("sums", [1], "wrong size")],
)
def test_a_checkpoint_that_this_release_cannot_use_is_refused(run, finished, name, value, words):
    h5py = pytest.importorskip("h5py")
    (run / CHECKPOINT).write_bytes(finished[CHECKPOINT][:-64])
    with h5py.File(run / CHECKPOINT, "r+") as file:
        del file[name]
        file[name] = value
    (run / CHECKPOINT).write_bytes(sealed((run / CHECKPOINT).read_bytes()))
    assert words in run.refuse("--resume")


def test_a_full_disk_keeps_the_last_checkpoint(run, tmp_path_factory):
    before = run.stop_after_a_sweep().files()
    full = ["prlimit", "--fsize=1000"]
    run.end(1, "--time-limit", "1e-9", launcher=full)
    assert "stopped without a new checkpoint: cannot write run.checkpoint.h5" in run.stderr
    run.end(1, "--checkpoint-every", "1e-9", launcher=full)
    assert "the run goes on" in run.stderr
    assert "double_occupancy" in run.stdout
    assert run.files() == before
    assert_same(run.finish(), Run(tmp_path_factory.mktemp("unbroken")).finish())


def test_results_that_could_not_be_written_cost_no_sweep(run):
    run.end(1, "--json", "/dev/full")
    assert "No space left on device; the same command will try again" in run.stderr
    assert run.finish().results["resumed_at_sweep"] == 60


def assert_as_first_release(run, energy, spin_xx):
    """Each is a mean and its error, as the release that wrote format 1 gives them."""
    found = run.results["observables"]
    assert run.results["channel"] == "real"
    assert tuple(found["energy"].values()) == pytest.approx(energy, abs=1e-9)
    assert tuple(found["spin_xx_structure_pi"].values()) == pytest.approx(spin_xx, abs=1e-9)


def test_a_checkpoint_of_format_1_resumes(run):
    """That file was made half-way through these keys, on the CPU."""
    shutil.copy(Path(__file__).parents[2] / "promises/checkpoint-1.h5", run / CHECKPOINT)
    run.finish("--resume", density=0.8, npass=240)
    assert (run.results["resumed_at_sweep"], run.results["mu_up"]) == (60, pytest.approx(-1.376592))
    assert_as_first_release(run, (-0.4223570842, 0.0020130892), (0.8794333944, 0.0128735699))


def test_a_checkpoint_of_format_1_keeps_the_defaults_that_it_was_made_with(run):
    """It has dtau = 0.125, ntry = 0 and tausk = 10, and goes on through one of format 2."""
    keys = {"ofile": "run", "nx": 4, "ny": 1, "U": 8, "beta": 1, "nwarm": 20, "nbin": 4, "seed": 3}
    (run / "run.in").write_text("".join(f"{key} = {value}\n" for key, value in keys.items()))
    shutil.copy(Path(__file__).with_name("defaults-1.checkpoint.h5"), run / CHECKPOINT)
    run.finish("--resume", npass=900).finish("--resume", npass=1200)
    assert run.results["slices"] == 8
    assert_as_first_release(run, (-0.0798250365, 0.0332391361), (1.0620164188, 0.0175952606))
