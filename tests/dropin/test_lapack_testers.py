"""LAPACK's own suites for the routines that are served, with a route forced."""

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


def run_tester(machine, program, stdin, excused="(?!)"):
    """Lines that match `excused` are no failures."""
    outcome = machine.run([TESTERS / program], stdin=stdin, env=ENVIRONMENT, preexec_fn=deep_stack)
    assert "End of tests" in outcome.stdout
    failure = r"(?i)failed|\*\*\*|error (messages|code)|INFO *=|test ?\( ?\d+\) ?=|result +\d+ is"
    lines = [line for line in outcome.stdout.splitlines() if not re.search(excused, line)]
    assert not [line for line in lines if re.search(failure, line)], "\n".join(lines)[-3000:]
    return outcome


def assert_served(outcome, letter, stems, least=1):
    """A stem may be the real one, a slash, and the complex one."""
    names = [letter + stem.split("/")[-(letter in "cz")] for stem in stems.split()]
    served = outcome.counts(route="gpu")
    assert all(served.get(name, 0) >= least for name in names), served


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
    factors = "getrf getrs getri gesv gecon potrf potrs potri posv pocon trtrs trtri trcon"
    assert_served(outcome, letter, f"{factors} geqrf orgqr/ungqr ormqr/unmqr")


@pytest.mark.parametrize("letter", "sdcz")
def test_least_squares(gpu, letter):
    text = (TESTERS / f"{letter}test.in").read_text()
    for size in "MN":
        text = with_values(text, size, "0 2 13")
    text = with_values(with_values(text, "NRHS", "2"), "NB", "20", "1")
    text = re.sub(rf"(?m)^{letter.upper()}(?!LS)[A-Z0-9]{{2}}\b.*\n?", "", text)
    outcome = run_tester(gpu, f"xlintst{letter}", text)
    assert outcome.stdout.count("passed the threshold") == 1
    assert_served(outcome, letter, "gels gelsd gelss", 6)


def singular_values(machine, letter):
    text = with_values((TESTERS / "svd.in").read_text(), "M", "0 1 3 12 7", "1 1 3 7 12")
    text, changes = re.subn(
        r"(?m)^.*Number of parameter values\n(.*\n){4}", "1\n3\n2\n5\n2\n", text
    )
    outcome = run_tester(machine, f"xeigtst{letter}", text)
    assert (changes, outcome.stdout.count("passed the threshold")) == (1, 2)
    return outcome


@pytest.mark.parametrize("letter", "sdcz")
def test_singular_values(gpu, letter):
    assert_served(singular_values(gpu, letter), letter, "gesdd gesvd", 30)


@pytest.mark.parametrize("letter", "sdcz")
def test_every_job_of_gesvd_on_its_substitute(calibrated, letter):
    outcome = singular_values(calibrated("substitute"), letter)
    assert outcome.counts(route="substitute")[f"{letter}gesvd"] >= 30


@pytest.mark.parametrize("letter", "sdcz")
def test_generalised_eigenvalues(gpu, letter):
    text = with_values((TESTERS / f"{letter}sg.in").read_text(), "NB", "3", "2", "1")
    outcome = run_tester(gpu, f"xeigtst{letter}", with_values(text, r"N", "0 1 12"))
    assert outcome.stdout.count("passed the threshold") == 1
    assert_served(outcome, letter, "sygv/hegv sygvd/hegvd sygvx/hegvx", 100)


@pytest.mark.parametrize("letter", "sdcz")
def test_general_eigenvalues(gpu, letter):
    """Tests 5, 6 and 8 want the very bits of a call with left vectors, which the CPU has made. They
    are those of the values, of the right vectors, and of geevx's scale and abnrm."""
    text = (TESTERS / f"{letter}ed.in").read_text()
    parts = re.split(rf"(?m)^(?={letter.upper()}(?:EV|ES|VX|SX) +Data)", text)
    text = "".join(part for part in parts if part[1:3] in ("EV", "VX"))
    text, changes = re.subn(r"(?m)^\d +(Number of matrix dim.*\n).*", r"3 \g<1>0 2 11", text)
    assert changes == 2
    excused = r"test\( [568]\)=|tests failed to pass"
    outcome = run_tester(gpu, f"xeigtst{letter}", text, excused)
    assert_served(outcome, letter, "geev geevx", 30)
    lacking = outcome.counts(reason="the GPU finds no condition numbers of eigenvalues")
    assert set(lacking) == {f"{letter}geevx"}


@pytest.mark.parametrize("letter", "sdcz")
def test_symmetric_eigenvalues(gpu, letter):
    text = with_values((TESTERS / "sep.in").read_text(), "NB", "3", "2", "5")
    outcome = run_tester(gpu, f"xeigtst{letter}", text)
    assert outcome.stdout.count("passed the threshold") == 2
    assert_served(outcome, letter, "syevd/heevd syev/heev syevr/heevr syevx/heevx", 100)
