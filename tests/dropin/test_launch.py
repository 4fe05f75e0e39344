"""`run` passes everything through to the program, and refuses wrong usage in one line."""

import os
import shutil
import signal

import pytest
from harness import BUILD, HANG_SECONDS, steps, toy

BREAKEVEN = BUILD / "bin/breakeven"
WAITS_FOR_A_SIGNAL = """
import signal, sys
signal.pthread_sigmask(signal.SIG_BLOCK, [int(sys.argv[1])])
print("ready", flush=True)
sys.exit(signal.sigwait([int(sys.argv[1])]))
"""


def copy_of_build(folder):
    for part in ("bin", "lib"):
        ignored = shutil.ignore_patterns("example_*", "benchmark_*")
        shutil.copytree(BUILD / part, folder / part, ignore=ignored)
    return folder


@pytest.mark.parametrize("status", [0, 1, 2, 42, 127, 255])
def test_exit_status(machine, status):
    assert machine.run(["sh", "-c", f"exit {status}"], status=None).status == status


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM, signal.SIGHUP, signal.SIGUSR1])
def test_signals_reach_the_program(machine, number):
    program = ["/usr/bin/python3", "-c", WAITS_FOR_A_SIGNAL, int(number)]
    with machine.start([BREAKEVEN, "run", "--", *program]) as process:
        assert process.stdout.readline() == "ready\n"
        process.send_signal(number)
        assert process.wait(HANG_SECONDS) == number
        assert "no BLAS calls" in process.stderr.read()


def test_signal_mask_and_ignored_signals_are_inherited(machine):
    def prepare():
        signal.signal(signal.SIGHUP, signal.SIG_IGN)
        signal.signal(signal.SIGCHLD, signal.SIG_IGN)
        signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGUSR2])

    program = ["grep", "-E", "^Sig(Blk|Ign)", "/proc/self/status"]
    expected = machine.plain(program, preexec_fn=prepare).stdout
    assert machine.run(program, preexec_fn=prepare).stdout == expected


def test_streams_and_arguments(machine):
    script = 'cat; printf "[%s]" "$@"; echo complaint >&2'
    program = ["sh", "-c", script, "sh", "--quiet", "two words", "", "--", "$HOME"]
    outcome = machine.run(program, "--quiet", stdin="input\n")
    assert outcome.stdout == "input\n[--quiet][two words][][--][$HOME]"
    assert outcome.stderr == "complaint\n"


def test_closed_streams_stay_closed(machine):
    script = "for n in 0 1 2; do test -e /proc/self/fd/$n && exit 9; done; exit 0"
    machine.run(["sh", "-c", script], preexec_fn=lambda: os.closerange(0, 3))


def test_the_program_inherits_no_other_descriptors(machine):
    program = ["ls", "/proc/self/fd"]
    assert machine.run(program).stdout == machine.plain(program).stdout


def test_existing_preload_is_kept(machine):
    outcome = machine.run(steps("multiply 4 1 inspect"), env={"LD_PRELOAD": "libresolv.so.2"})
    assert "libresolv.so.2" in outcome.stdout
    assert outcome.counts() == {"dgemm": 1}


@pytest.mark.parametrize("name", ["moved", "with space"])
def test_the_build_folder_can_be_moved(gpu, name):
    gpu.build = copy_of_build(gpu.folder / name)
    outcome = gpu.run(steps("multiply 100 2 inspect"), "--quiet")
    assert (outcome.routes, outcome.stderr) == ({"gpu": 2}, "")
    assert str(BUILD / "lib") not in outcome.stdout


def test_a_path_that_the_loader_cannot_take_is_refused(machine):
    machine.build = copy_of_build(machine.folder / "with:colon")
    assert "with:colon" in machine.command("run", "--", "echo", "ran", status=1).only_line()


def test_the_command_works_through_a_link(machine):
    (machine.folder / "link").symlink_to(BREAKEVEN)
    assert "dgemm" in machine.plain(["./link", "run", "--", *steps("multiply 4 1")]).stderr


def test_a_program_that_cannot_run(machine):
    (machine.folder / "text").write_text("not a program")
    for program, status in [("no-such-program", 127), ("./text", 126)]:
        assert program in machine.command("run", "--", program, status=status).only_line()


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("", "run"),
        ("walk", "walk"),
        ("run", "program"),
        ("run --", "program"),
        ("run --fast -- true", "--fast"),
        ("run --device", "--device"),
        ("run --device tpu -- true", "tpu"),
        ("run --device-memory lots -- true", "lots"),
        ("run --device-memory -5 -- true", "-5"),
        ("run --device-memory 99999999999999999999G -- true", "99999999999999999999G"),
        ("run --threads 0 -- true", "0"),
        ("run --threads 2.5 -- true", "2.5"),
        ("calibrate --slow", "--slow"),
        ("calibrate twice", "twice"),
        ("calibrate --blas missing.so", "missing.so"),
        ("calibrate --blas libm.so.6", "libm.so.6"),
        ("info everything", "everything"),
    ],
)
def test_wrong_usage(fresh, arguments, cause):
    assert cause.lower() in fresh.command(*arguments.split(), status=2).only_line().lower()


def test_an_unwritable_report_is_refused_before_the_program_runs(machine):
    arguments = ["run", "--report", "missing/report.json", "--", "echo", "ran"]
    outcome = machine.command(*arguments, status=None)
    assert outcome.status in (1, 2)
    assert "missing/report.json" in outcome.only_line()


@pytest.mark.parametrize(
    ("env", "reason"),
    [({"SIM_OPEN_FAILS": 1}, "told not to open"), ({"BREAKEVEN_BACKEND": "/none.so"}, "/none.so")],
)
def test_without_a_usable_gpu(machine, env, reason):
    refusal = machine.command("run", "--quiet", "--device=gpu", "echo", "ran", env=env, status=1)
    assert reason in refusal.only_line()
    assert machine.run(steps("multiply 300 2"), env=env).counts() == {"dgemm": 2}
    machine.route = "gpu"
    warning = machine.preload(steps("multiply 300 2"), env=env).only_line()
    assert warning.endswith("; using the CPU\n")


def test_a_driver_without_a_toolkit_is_explained(calibrated):
    machine = calibrated("native")
    machine.build = copy_of_build(machine.folder / "build")
    (machine.build / "lib/libbreakeven_cuda.so").unlink(missing_ok=True)
    shutil.copy(toy("scipy"), machine.folder / "libcuda.so.1")
    env = {"LD_LIBRARY_PATH": machine.folder}
    advice = "apt-get install nvidia-cuda-toolkit"

    outcome = machine.run(steps("multiply 100 1"), env=env)
    assert advice in outcome.stderr
    assert outcome.counts() == {"dgemm": 1}
    info = machine.command("info", env=env)
    assert advice in info.stdout + info.stderr
    assert advice in machine.command("run", "--device=gpu", "true", env=env, status=1).stderr
