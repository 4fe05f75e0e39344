"""Netlib's level-3 testers. They exit with 0 even when they give up, so count verdicts."""

import re

import pytest
from harness import LEVEL_3, NETLIB, REFERENCE_BLAS

SIZES = [0, 1, 2, 7, 16, 33, 65]
# For the routes that have no kernels of ours on the CPU.
FEW_SIZES = [0, 1, 14, 65]
# Nine pairs of transposes, two values of alpha besides zero, and three of beta.
PRODUCTS_PER_SHAPE = 9 * 2 * 3

pytestmark = pytest.mark.long


def settings(name, sizes):
    text = (NETLIB / name).read_text()
    lines = f"{len(sizes)}\n{' '.join(map(str, sizes))}\n"
    text, changes = re.subn(r".*NUMBER OF VALUES OF N\n.*\n", lines, text)
    assert changes == 1
    return text


@pytest.mark.parametrize("letter", "sdcz")
@pytest.mark.parametrize("interface", ["fortran", "cblas"])
def test_testers_pass(forced, interface, letter):
    sizes = SIZES if forced.route == "small" else FEW_SIZES
    if interface == "fortran":
        layouts = 1
        stdin = settings(f"{letter}blat3.in", sizes)
        outcome = forced.run([NETLIB / f"xblat3{letter}"], stdin=stdin)
        verdicts = (forced.folder / f"{letter}blat3.out").read_text()
    else:
        layouts = 2
        stdin = settings(f"{letter}in3", sizes)
        outcome = forced.run([NETLIB / f"x{letter}cblat3"], stdin=stdin, env=REFERENCE_BLAS)
        verdicts = outcome.stdout

    routines = {f"{letter}gemm", *(name for name in LEVEL_3 if name[0] == letter)}
    assert verdicts.count("PASSED THE TESTS OF ERROR-EXITS") == len(routines), verdicts
    assert verdicts.count("PASSED") == (1 + layouts) * len(routines), verdicts
    assert "END OF TESTS" in verdicts
    assert "*****" not in verdicts

    products = layouts * PRODUCTS_PER_SHAPE * (len(sizes) - 1) ** 3
    assert set(outcome.counts()) == routines
    assert outcome.counts(route=forced.route)[f"{letter}gemm"] >= products
    if forced.route == "gpu":
        assert set(outcome.counts(route="gpu")) == routines


@pytest.mark.parametrize("letter", "sdcz")
@pytest.mark.parametrize("interface", ["fortran", "cblas"])
def test_the_testers_of_level_2_pass(gpu, interface, letter):
    """They try strides of both signs, and CBLAS's in both layouts."""
    if interface == "fortran":
        stdin = settings(f"{letter}blat2.in", FEW_SIZES)
        outcome = gpu.run([NETLIB / f"xblat2{letter}"], stdin=stdin)
        verdicts = (gpu.folder / f"{letter}blat2.out").read_text()
    else:
        stdin = settings(f"{letter}in2", FEW_SIZES)
        outcome = gpu.run([NETLIB / f"x{letter}cblat2"], stdin=stdin, env=REFERENCE_BLAS)
        verdicts = outcome.stdout
    assert "END OF TESTS" in verdicts
    assert "*****" not in verdicts
    for stem, least in ("gemv", 500), ("symv" if letter in "sd" else "hemv", 100), ("trsv", 50):
        passes = re.findall(rf"(?i){stem} +PASSED", verdicts)
        assert len(passes) == (2 if interface == "fortran" else 3)
        assert outcome.counts(route="gpu")[letter + stem] > least
