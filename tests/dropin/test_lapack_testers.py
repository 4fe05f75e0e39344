"""LAPACK's own linear equation and symmetric eigenvalue suites, with a route forced."""

import re
import resource

import pytest
from harness import BUILD, ONE_BLAS_THREAD, REFERENCE_BLAS, SMALL_LAPACK

TESTERS = BUILD / "tests/lapack"
ENVIRONMENT = {
    "LD_LIBRARY_PATH": f"{TESTERS}:{REFERENCE_BLAS['LD_LIBRARY_PATH']}",
    **ONE_BLAS_THREAD,
}

pytestmark = pytest.mark.long


def with_values(text, count_line, *rows):
    """Replaces the line with a count, and the lists after it."""
    lines = [len(rows[0].split()), *rows]
    pattern = rf"(?m)^.*Number of values of {count_line} *\n(.*\n){{{len(rows)}}}"
    text, changes = re.subn(pattern, "".join(f"{line}\n" for line in lines), text)
    assert changes == 1, count_line
    return text


def deep_stack():
    """The complex testers keep large arrays there."""
    _, most = resource.getrlimit(resource.RLIMIT_STACK)
    resource.setrlimit(resource.RLIMIT_STACK, (256 << 20 if most < 0 else most, most))


def run_tester(machine, program, stdin):
    outcome = machine.run([TESTERS / program], stdin=stdin, env=ENVIRONMENT, preexec_fn=deep_stack)
    assert "End of tests" in outcome.stdout
    assert not re.search(r"(?i)failed|\*\*\*|error (messages|code)|INFO *=", outcome.stdout), (
        outcome.stdout[-3000:]
    )
    return outcome


def linear_equations(machine, letter, sizes):
    text = (TESTERS / f"{letter}test.in").read_text()
    for size in "MN":
        text = with_values(text, size, sizes)
    text = with_values(with_values(text, "NRHS", "1 15"), "NB", "1 20", "1 1")
    # The others reach the routines that are served only through level 3.
    text = re.sub(rf"(?m)^{letter.upper()}(?!GE|PO|QR|TR)[A-Z0-9]{{2}}\b.*\n?", "", text)
    outcome = run_tester(machine, f"xlintst{letter}", text)
    assert outcome.stdout.count("passed the threshold") == 6
    return outcome


@pytest.mark.parametrize("letter", "sdcz")
def test_small_linear_equations(calibrated, letter):
    outcome = linear_equations(calibrated("small"), letter, "0 1 2 5 18")
    assert {name for name in SMALL_LAPACK if name[0] == letter} <= set(
        outcome.counts(route="small")
    )


@pytest.mark.parametrize("letter", "sdcz")
def test_linear_equations(gpu, letter):
    outcome = linear_equations(gpu, letter, "0 1 3 34")
    stems = ["getrf", "getrs", "getri", "gesv", "potrf", "potrs", "posv", "trtrs", "geqrf"]
    stems.append("orgqr" if letter in "sd" else "ungqr")
    assert {letter + stem for stem in stems} <= set(outcome.counts(route="gpu"))


@pytest.mark.parametrize("letter", "sdcz")
def test_symmetric_eigenvalues(gpu, letter):
    text = with_values((TESTERS / "sep.in").read_text(), "NB", "3", "2", "5")
    outcome = run_tester(gpu, f"xeigtst{letter}", text)
    assert outcome.stdout.count("passed the threshold") == 2
    assert outcome.counts(route="gpu")[letter + ("syevd" if letter in "sd" else "heevd")] > 100
