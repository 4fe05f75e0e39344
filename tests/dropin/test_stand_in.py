"""To whoever started it, `run` is the program: each signal arrives once, and no pipe lingers."""

import os
import pty
import select
import signal
import subprocess
import time
from pathlib import Path

import pytest
from harness import BUILD, HANG_SECONDS

RUN = [BUILD / "bin/breakeven", "run", "--quiet", "--"]
# Prints each signal that it gets, and ends at the last one. `run` passes them on in order.
LAST = signal.SIGRTMAX - 1
LISTENER = f"""
import os, signal, sys
wanted = signal.valid_signals() - {{signal.SIGTSTP, signal.SIGCONT}}
signal.pthread_sigmask(signal.SIG_BLOCK, wanted)
exec(sys.argv[1])
print(os.getpid(), flush=True)
while (number := signal.sigwaitinfo(wanted).si_signo) != {LAST}:
    print(number, flush=True)
"""


def listener(first=""):
    return [*RUN, "/usr/bin/python3", "-IS", "-c", LISTENER, first]


def further_signals(process):
    process.send_signal(LAST)
    return [int(word) for word in process.communicate(timeout=HANG_SECONDS)[0].split()]


def children_of(pid):
    return [int(word) for word in Path(f"/proc/{pid}/task/{pid}/children").read_text().split()]


def state_of(pid):
    try:
        return Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[0]
    except (FileNotFoundError, ProcessLookupError):
        return "Z"


def await_state(states, *pids):
    deadline = time.monotonic() + HANG_SECONDS
    while any(state_of(pid) not in states for pid in pids):
        assert time.monotonic() < deadline, [state_of(pid) for pid in pids]
        time.sleep(0.01)


@pytest.mark.parametrize("send", [os.kill, os.killpg])
def test_each_signal_arrives_once(machine, send):
    with machine.start(listener()) as process:
        process.stdout.readline()
        for number in [signal.SIGINT, signal.SIGTERM, signal.SIGHUP, signal.SIGRTMIN]:
            send(process.pid, number)
            assert int(process.stdout.readline()) == number
        assert further_signals(process) == []


def test_real_time_signals_are_counted_by_either_way(machine):
    with machine.start(listener()) as process:
        process.stdout.readline()
        for send in [os.killpg, os.kill, os.kill, os.killpg, os.kill]:
            send(process.pid, signal.SIGRTMIN)
        assert further_signals(process) == [signal.SIGRTMIN] * 5


def test_a_program_that_signals_its_own_group(machine):
    with machine.start(listener("os.killpg(0, signal.SIGRTMIN)")) as process:
        process.stdout.readline()
        assert int(process.stdout.readline()) == signal.SIGRTMIN
        assert further_signals(process) == []


def test_a_program_that_makes_itself_the_groups_leader(machine):
    with machine.start(listener("os.setpgid(0, 0)")) as process:
        process.stdout.readline()
        os.killpg(process.pid, signal.SIGRTMIN)
        assert further_signals(process) == [signal.SIGRTMIN]


def test_control_c_arrives_once(machine):
    keyboard, terminal = pty.openpty()
    name = os.ttyname(terminal)
    with machine.start(listener(), preexec_fn=lambda: os.open(name, os.O_RDWR)) as process:
        process.stdout.readline()
        os.write(keyboard, b"\x03")
        assert int(process.stdout.readline()) == signal.SIGINT
        assert further_signals(process) == []
    os.close(keyboard)
    os.close(terminal)


@pytest.mark.parametrize("aim", ["run", "program"])
def test_the_two_stop_and_continue_together(machine, aim):
    with machine.start(listener()) as process:
        program = int(process.stdout.readline())
        target = process.pid if aim == "run" else program
        os.kill(target, signal.SIGSTOP)
        await_state("T", process.pid, program)
        os.kill(target, signal.SIGCONT)
        await_state("SR", process.pid, program)
        assert further_signals(process) == []


def test_sigkill_leaves_no_process(machine):
    with machine.start(listener()) as process:
        program = int(process.stdout.readline())
        family = children_of(process.pid)
        assert program in family
        process.kill()
        await_state("Z", *family)


@pytest.mark.parametrize("stream", ["stdout", "stderr", "another"])
def test_a_reader_sees_the_end_when_the_program_closes_a_pipe(machine, stream):
    source, sink = os.pipe()
    number = {"stdout": 1, "stderr": 2}.get(stream, sink)
    options = {"pass_fds": [sink]} if number == sink else {stream: sink}
    with machine.start([*RUN, "bash", "-c", f"exec {number}>&-; read"], **options) as process:
        os.close(sink)
        assert select.select([source], [], [], HANG_SECONDS)[0]
        assert os.read(source, 1) == b""
        process.communicate("more\n")
        assert process.returncode == 0
    os.close(source)


def test_a_writer_is_refused_when_the_program_closes_its_input(machine):
    with machine.start([*RUN, "sh", "-c", "exec <&-; exec sleep 1000"]) as process:
        waiter = select.poll()
        waiter.register(process.stdin, select.POLLERR)
        assert waiter.poll(HANG_SECONDS * 1000)
        assert process.poll() is None


def test_the_account_follows_a_program_that_closes_its_streams_as_it_exits(machine):
    assert "no BLAS calls" in machine.command("run", "--", "cat").stderr


def test_a_report_on_standard_output_follows_the_programs_own(machine):
    with (machine.folder / "log").open("w") as log:
        arguments = ["--report=/dev/stdout", "sh", "-c", "echo first"]
        machine.command("run", *arguments, stdout=log, stderr=subprocess.DEVNULL)
    assert (machine.folder / "log").read_text().startswith('first\n{\n "format": 1')
