"""NumPy's and SciPy's own tests pass under `run`, and Octave, R and Julia give the same answers."""

import importlib.util
import re
import shutil
import sys
from importlib.metadata import version

import numpy as np
import pytest
from harness import CLIENTS, ONE_BLAS_THREAD

pytestmark = pytest.mark.long

SCIPY_TESTS = ["blas", "fblas", "lapack", "decomp", "decomp_cholesky", "decomp_lu"]

SKLEARN_TESTS = [
    "decomposition.tests.test_truncated_svd",
    "decomposition.tests.test_factor_analysis",
    "linear_model.tests.test_base",
    "linear_model.tests.test_bayes",
]
# The first want garbage in an A that LAPACK may destroy, and the GPU route leaves it whole. The
# last wants an angle of exactly 0.
EXCUSED = r"Test(Lstsq|Eig|SVD_GES..)::test_overwrite|test_subspace_angles$"


def run_their_tests(machine, words, least=100):
    """More than that many must pass, with NumPy's loops replaced."""
    options = ["-q", "-p", "no:cacheprovider", "--tb=short", "-W", "ignore"]
    # Only scikit-learn's tests need their fixtures. The others' import more than is installed.
    options += ["--noconftest"] * ("sklearn" not in words[0])
    options += ["-m", "not slow and not xslow", "--pyargs"]
    program = [sys.executable, "-m", "pytest", *options, *words]
    outcome = machine.run(program, env=ONE_BLAS_THREAD, status=None)
    assert int(re.search(r"(\d+) passed", outcome.stdout)[1]) > least, outcome.stdout[-2000:]
    failed = re.findall(r"(?m)^(?:FAILED|ERROR) (\S+)", outcome.stdout)
    assert not [name for name in failed if not re.search(EXCUSED, name)], outcome.stdout[-6000:]
    assert "numpy_note" not in outcome.report
    return outcome


@pytest.mark.parametrize(
    ("modules", "seen"),
    [
        (
            ["numpy.linalg.tests.test_linalg"],
            "dgesv zgesv dpotrf dgeqrf dorgqr dsyevd zheevd dgesdd zgelsd dgeev",
        ),
        (
            [f"scipy.linalg.tests.test_{name}" for name in SCIPY_TESTS],
            "ssyrk zher2k dtrsm ctrmm sgetrf dgesv cpotrs zungqr ssyevd "
            "sgesvd dgels dormqr dsyevr zhegvd dsygvx zgeev",
        ),
        (["scipy.linalg.tests.test_basic"], "dgelsd cgelss dgecon zpocon dpotri dtrtri"),
        ([f"sklearn.{name}" for name in SKLEARN_TESTS], "dgesdd sgesdd dgelsd"),
    ],
    ids=["numpy", "scipy", "scipy-basic", "sklearn"],
)
def test_their_own_tests(gpu, modules, seen):
    is_old = version("scipy").startswith("1.11.")
    uncalled = {"cpotrs", "dpotri", "dtrtri"} if is_old else set()
    assert set(seen.split()) - uncalled <= set(run_their_tests(gpu, modules).counts(route="gpu"))


@pytest.mark.parametrize("route", ["auto", "gpu"])
def test_numpys_own_tests_of_matmul(calibrated, route):
    core = "numpy._core" if np.__version__ >= "2" else "numpy.core"
    words = [f"{core}.tests.test_multiarray", "-k", "matmul"]
    assert "dsyrk" in run_their_tests(calibrated(route), words, least=60).counts()


@pytest.mark.parametrize("route", ["auto", "gpu"])
@pytest.mark.parametrize(
    ("program", "seen"),
    [
        (["octave-cli", "--norc", "--no-history", CLIENTS / "algebra.m"], "dgetri dgeqrf zgemm"),
        (["Rscript", "--vanilla", CLIENTS / "algebra.R"], "dgesv dtrsm dsyevr"),
        (["julia", "--startup-file=no", CLIENTS / "algebra.jl"], "dgetri dgetrs zgemm"),
    ],
    ids=["octave", "r", "julia"],
)
def test_a_script_gives_the_same_answers(calibrated, route, program, seen):
    if not shutil.which(program[0]):
        pytest.skip(f"{program[0]} is not installed")
    machine = calibrated(route)
    outcome = machine.run(program)
    expected = [float(word) for word in machine.plain(program).stdout.split()]
    assert len(expected) >= 8
    assert [float(word) for word in outcome.stdout.split()] == pytest.approx(expected, rel=1e-10)
    assert {"dgemm", "dsyrk", "dgetrf", "dpotrf", "dgesdd", *seen.split()} <= set(outcome.counts())


def test_ranks_pseudoinverses_and_conditions_stay(gpu):
    program = [sys.executable, CLIENTS / "ranks.py", 600 if gpu.is_cuda else 60]
    outcome = gpu.run(program)
    expected = [float(word) for word in gpu.plain(program).stdout.split()]
    assert [float(word) for word in outcome.stdout.split()] == pytest.approx(expected, rel=1e-8)
    served = outcome.counts(route="gpu")
    assert served["dgesdd"] >= 15
    # On an H100 the check refuses the singular vectors of the matrix with the dummy variables.
    refused = outcome.counts(reason="the GPU's result failed its check").get("dgelsd", 0)
    assert (served["dgelsd"], refused) in [(3, 0), (2, 1)][: 1 + gpu.is_cuda], outcome.stderr


def test_a_design_matrix_passes_its_check(gpu):
    """The roundings in a sum of equal terms do not cancel."""
    script = """
import numpy as np
groups = np.eye(20)[np.random.default_rng(0).integers(20, size=20000)]
np.linalg.qr(np.column_stack([np.ones(20000), groups[:, 1:]]), "r")"""
    assert gpu.run([sys.executable, "-c", script]).counts("route", routine="dgeqrf") == {"gpu": 1}


def test_cusolvers_zgeev_is_spared_the_matrices_on_which_it_faults(gpu):
    script = """
import numpy as np
shift = np.roll(np.eye(200, dtype=complex), 1, 0)
for a in shift, shift + np.eye(200), shift + shift.T / 2:
    values, vectors = np.linalg.eig(a)
    assert abs(np.einsum("ik,kj", a, vectors) - vectors * values).max() < 1e-12"""
    outcome = gpu.run([sys.executable, "-c", script], env=ONE_BLAS_THREAD)
    assert outcome.counts("route", routine="zgeev") == {"cpu": 2, "gpu": 1}
    assert not outcome.counts(reason="the GPU failed")


def test_the_account_names_the_option_that_the_gpu_lacks(gpu):
    script = """
import numpy as np, scipy.linalg
scipy.linalg.eig(np.random.rand(9, 9), left=True)
scipy.linalg.eig(np.random.rand(9, 9) * 1j)"""
    outcome = gpu.run([sys.executable, "-c", script])
    assert outcome.counts(reason="the GPU finds no left eigenvectors") == {"dgeev": 1}
    assert outcome.counts(route="gpu")["zgeev"] == 1


@pytest.mark.gpu
@pytest.mark.parametrize("order", ["before", "after", "child"])
def test_pytorch_uses_the_gpu_too(calibrated, order):
    if not importlib.util.find_spec("torch"):
        pytest.skip("PyTorch is not installed")
    outcome = calibrated("cuda").run([sys.executable, CLIENTS / "with_torch.py", order])
    assert outcome.counts(route="gpu")["dgesv"] >= 3
