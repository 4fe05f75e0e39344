"""Three ways to get breakeven, each tried outside the checkout, in a path with a space."""

import json
import os
import re
import shlex
import shutil
import subprocess
from pathlib import Path

import pytest

pytestmark = pytest.mark.long

ROOT = Path(__file__).parents[2]
PRODUCT = "14 32\n32 77\n"
CONSUMER = """
cmake_minimum_required(VERSION 3.18)
project(consumer C)
{finding}
file(GENERATE OUTPUT command CONTENT $<TARGET_FILE:breakeven::command>)
"""
FINDING, FETCHING = re.findall(r"(?s)```cmake\n(.*?)```", (ROOT / "docs/install.md").read_text())


def output(*command, cwd=None, **variables):
    # The consumers are built without ASan, even where the library is built with it.
    variables["ASAN_OPTIONS"] = "verify_asan_link_order=0"
    environment = os.environ | {name: str(value) for name, value in variables.items()}
    done = subprocess.run(command, capture_output=True, text=True, cwd=cwd, env=environment)
    assert done.returncode == 0, done.stdout[-3000:] + done.stderr[-3000:]
    return done.stdout


@pytest.fixture(scope="module")
def prefix(build, tmp_path_factory):
    """An installation that has been moved."""
    folder = tmp_path_factory.mktemp("install")
    output("cmake", "--install", build, "--prefix", folder / "first")
    return (folder / "first").rename(folder / "moved here")


def assert_it_works(command, build, folder):
    """The main job, and what needs the files around the command."""
    client = [build / "tests/bin/client_routines", "answers"]
    output(*client, "--record", cwd=folder)
    steps = [build / "tests/bin/client_steps", "multiply", "9", "99", "multiply", "200", "1"]
    script = f"{shlex.join(map(str, client))} && {shlex.join(map(str, steps))}"
    output(command, "run", "--report=run.json", "--", "sh", "-c", script, cwd=folder)
    calls = json.loads((folder / "run.json").read_text())["calls"]
    assert {"dgemm", "zheevd"} <= {row["routine"] for row in calls}
    assert "small" in {row["route"] for row in calls}
    assert "H100" in output(command, "explain", "dgemm", "9", "9", "9", "--profile=h100")
    shutil.copy(ROOT / "examples/dqmc/small.in", folder)
    output(command, "dqmc", "small.in", "--set=npass=20", cwd=folder)
    assert (folder / "small.checkpoint.h5").exists()


def build_consumer(folder, finding, *options):
    source = folder / "my project"
    source.mkdir()
    shutil.copy(ROOT / "examples/first_product.c", source)
    (source / "CMakeLists.txt").write_text(CONSUMER.format(finding=finding))
    output("cmake", "-G", "Ninja", "-S", source, "-B", source / "build", *options)
    output("cmake", "--build", source / "build")
    assert output(source / "build/first") == PRODUCT
    return source / "build"


def test_find_package(prefix, build, tmp_path):
    made = build_consumer(tmp_path, FINDING, f"-DCMAKE_PREFIX_PATH={prefix}")
    assert Path((made / "command").read_text()) == prefix / "bin/breakeven"
    assert "libbreakeven.so.0" in output("objdump", "-p", made / "first")
    assert_it_works(prefix / "bin/breakeven", build, tmp_path)


def test_pkg_config(prefix, tmp_path):
    query = ["pkg-config", "--cflags", "--libs", "breakeven"]
    flags = shlex.split(output(*query, PKG_CONFIG_PATH=prefix / "lib/pkgconfig"))
    output("cc", ROOT / "examples/first_product.c", *flags, cwd=tmp_path)
    assert output(tmp_path / "a.out", LD_LIBRARY_PATH=prefix / "lib") == PRODUCT


def test_nothing_points_back_into_the_build(prefix, build):
    for file in [prefix / "bin/breakeven", *prefix.glob("lib/*.so")]:
        assert str(build) not in output("objdump", "-p", file)


def test_the_man_page_has_every_flag(prefix):
    page = (prefix / "share/man/man1/breakeven.1").read_text().replace("\\-", "-")
    for line in (ROOT / "tests/promises/flags.txt").read_text().splitlines():
        command, flag = line.split()
        assert flag in page.split(f".SS {command}\n")[1].split(".fi")[0]


@pytest.mark.parametrize(
    ("typed", "offered"),
    [
        ("ca", "calibrate"),
        ("run --de", "--deterministic --device --device-memory"),
        ("run --device h", "hybrid"),
        ("dqmc --device = g", "gpu"),
        ("bench gemm rn", "rnn"),
        ("run -- sha256s", "sha256sum"),
        ("run -- ls --de", ""),
    ],
)
def test_completion(prefix, typed, offered):
    script = """source "$1"; shift; COMP_WORDS=("$@"); COMP_CWORD=$(($# - 1))
        _breakeven "$1" "${@: -1}" "${@: -2:1}"; printf '%s\\n' "${COMPREPLY[@]}" """
    words = [prefix / "share/bash-completion/completions/breakeven", prefix / "bin/breakeven"]
    found = output("bash", "-c", script, "bash", *words, *typed.split())
    assert set(found.split()) == set(offered.split())


@pytest.mark.skipif(not shutil.which("dpkg-deb"), reason="this system has no dpkg")
def test_the_debian_package(build, tmp_path):
    output("cpack", "--config", build / "CPackConfig.cmake", "-B", tmp_path, cwd=tmp_path)
    (package,) = tmp_path.glob("breakeven_*.deb")
    needs = output("dpkg-deb", "--field", package, "Depends").split(",")
    assert [need.split()[0] for need in needs] == ["libc6", "libjansson4"]
    output("dpkg-deb", "--extract", package, tmp_path / "root")
    assert_it_works(tmp_path / "root/usr/bin/breakeven", build, tmp_path)


@pytest.mark.skipif(not (ROOT / ".git").exists(), reason="this is not a git checkout")
def test_fetch_content_with_clang(build, tmp_path):
    """Of the last commit."""
    commit = output("git", "-C", ROOT, "rev-parse", "HEAD").strip()
    options = ["-DCMAKE_C_COMPILER=clang", "-DBE_WERROR=ON", "-DBE_CUDA=OFF"]
    fetching = FETCHING.replace("URL", f'"file://{ROOT}"').replace("COMMIT", commit)
    made = build_consumer(tmp_path, fetching, *options)
    commands = output("ninja", "-C", made, "-t", "commands").splitlines()
    optimised = {Path(line.split()[-1].strip("'\"")).name for line in commands if " -O2 " in line}
    assert "dispatcher.c" in optimised
    assert "first_product.c" not in optimised
    assert_it_works((made / "command").read_text(), build, tmp_path)
