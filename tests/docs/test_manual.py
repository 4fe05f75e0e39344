"""The manual's commands run, its code is that of tested programs, and its links lead somewhere."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

pytestmark = pytest.mark.long

ROOT = Path(__file__).parents[2]
PAGES = [ROOT / "README.md", ROOT / "CHANGELOG.md", *sorted(ROOT.glob("docs/**/*.md"))]
FENCE = re.compile(r"(?ms)^```(\w*)\n(.*?)^```")
# Without a language a block is output, or a synopsis. tests/install builds those in CMake.
LANGUAGES = {"", "sh", "c", "cuda", "ini", "geom", "cmake"}
SOURCES = {
    "library.md": "examples/first_product.c",
    "timer.md": "examples/timer/kernel.cu",
    "report.md": "src/report/suites.c",
}


def blocks(*languages):
    return [
        pytest.param(page, text, id=f"{page.stem}-{number}")
        for page in PAGES
        for number, (language, text) in enumerate(FENCE.findall(page.read_text()))
        if language in languages
    ]


@pytest.fixture(scope="module")
def calibration(build, tmp_path_factory):
    cache = tmp_path_factory.mktemp("calibration")
    environment = os.environ | {"XDG_CACHE_HOME": str(cache)}
    subprocess.run([build / "bin/breakeven", "calibrate", "--quick"], env=environment, check=True)
    return cache


@pytest.fixture
def shell(build, calibration, private_cache, tmp_path):
    """Runs a script in a stand-in for the checkout, where nvidia-smi lists no GPU."""
    shutil.copytree(calibration, private_cache, dirs_exist_ok=True)
    for name in "examples", "include", "scripts", "src", "tests", ".venv", "pyproject.toml":
        (tmp_path / name).symlink_to(ROOT / name)
    (tmp_path / "build").symlink_to(build)
    (tmp_path / "nvidia-smi").symlink_to(shutil.which("false"))
    folders = [tmp_path, build / "bin", Path(sys.executable).parent, os.environ["PATH"]]
    variables = {
        "HOME": str(tmp_path),
        "PATH": ":".join([*map(str, folders), "/usr/local/cuda/bin"]),
        "OMPI_ALLOW_RUN_AS_ROOT": "1",
        "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM": "1",
        "OMPI_MCA_rmaps_base_oversubscribe": "1",
    }

    def run(script, status=0):
        # The manual's own programs are built without ASan, and MPI leaks.
        leaks = int("mpirun" not in script)
        variables["ASAN_OPTIONS"] = f"verify_asan_link_order=0:detect_leaks={leaks}"
        done = subprocess.run(
            ["bash", "-euc", script],
            cwd=tmp_path,
            env=os.environ | variables,
            capture_output=True,
            text=True,
        )
        assert done.returncode == status, done.stdout[-2000:] + done.stderr[-2000:]
        return done.stdout + done.stderr

    return run


@pytest.mark.parametrize(("page", "script"), blocks("sh"))
def test_commands(shell, build, page, script):
    if script.startswith("scripts/demo"):
        steps = (ROOT / ".ci/run").read_text()
        assert all(f'"$root/{line.split()[0]}"' in steps for line in script.splitlines())
    elif script.startswith("scripts/gpu-check"):
        # It checks its arguments first.
        assert "no NVIDIA GPU" in shell(script, status=1)
    elif script.startswith("nvcc") and not (build / "lib/libbreakeven_cuda.so").exists():
        pytest.skip("a build without CUDA")
    elif " julia " in script and not shutil.which("julia"):
        pytest.skip("julia is not on the PATH")
    elif "pkg-config" in script:
        installing = re.search(r"cmake --install .*", page.read_text())[0]
        assert "14 32\n32 77\n" in shell(f"{installing}\n{script}")
    else:
        shell(script)


@pytest.mark.parametrize(("page", "excerpt"), blocks("c", "cuda"))
def test_code_is_taken_from_a_program(page, excerpt):
    source = (ROOT / SOURCES[page.name]).read_text()
    for line in excerpt.splitlines():
        code = re.sub(r"/[/*].*", "", line).strip().rstrip(";")
        assert code in source
        source = source[source.index(code) + len(code) :]


@pytest.mark.parametrize(("page", "text"), blocks("ini", "geom"))
def test_inputs(shell, tmp_path, page, text):
    is_geometry = text.startswith("#NDIM")
    (tmp_path / "manual.geom").write_text(text)
    (tmp_path / "manual.in").write_text("gfile = manual.geom\n" if is_geometry else text)
    shell("breakeven dqmc manual.in --set nwarm=2 --set npass=20 --set tausk=1 --walkers 1")
    assert "Density" in (tmp_path / "quest.out").read_text()


def anchors_of(page):
    headings = re.findall(r"(?m)^#+ (.*)", FENCE.sub("", page.read_text()))
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.stem)
def test_links_and_languages(page):
    assert {language for language, _ in FENCE.findall(page.read_text())} <= LANGUAGES
    for path, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text()):
        target = page.parent / path if path else page
        assert target.exists()
        assert not anchor or anchor in anchors_of(target)


def test_the_manual_and_the_commands_have_the_same_flags():
    lines = (ROOT / "tests/promises/flags.txt").read_text().splitlines()
    real = {line.split()[1].rstrip("=") for line in lines} - {"--help", "--usage", "--version"}
    manual = "".join(page.read_text() for page in PAGES)
    assert real <= set(re.findall(r"--[a-z0-9-]+", manual))
    commands = " ".join(re.findall(r"(?m)\bbreakeven [a-z]+( .*?)??(?: -- |`|$)", manual))
    assert set(re.findall(r"--[a-z0-9-]+", commands)) <= real
