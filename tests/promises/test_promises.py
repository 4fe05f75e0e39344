"""What was released keeps working, and what it stored opens.

The files beside this one come from releases. They are never edited, but for lines that are added to
the lists. tests/dqmc/run resumes the checkpoint, tests/policy explains with the profile, and
tests/dropin routes by the history.
"""

import json
import os
import re
import subprocess
from pathlib import Path

import pytest

HERE = Path(__file__).parent
ROOT = HERE.parents[1]
QUICK_RUN = ["--set=nwarm=4", "--set=npass=20", "--set=nx=2", "--set=ny=2", "--set=tdm=1"]

# The command that wrote each file, as out.json.
WRITERS = {
    "run-1": ["run", "--report=out.json", "--", "client_steps", "multiply", "9", "1"],
    "explain-1": ["explain", "dgemm", "999", "999", "999", "--profile=h100", "--json=out.json"],
    "dqmc-1": ["dqmc", "/dev/null", "--set=U=4", "--set=ofile=out", *QUICK_RUN, "--json=out.json"],
    "trace-1": ["trace", "--report=out.json", "--", "trace_stand_in", "kernels", "add", "3"],
}


def output(*command, **options):
    done = subprocess.run(command, capture_output=True, text=True, **options)
    assert done.returncode == 0, done.stderr
    return done.stdout


def listed(name):
    return (HERE / name).read_text().splitlines()


def exports(library):
    return set(output("nm", "-D", "--defined-only", "-j", library).split())


def key_paths(value, path=""):
    if isinstance(value, list):
        return {found for item in value for found in key_paths(item, path + "[]")}
    if isinstance(value, dict):
        return {found for key in value for found in key_paths(value[key], f"{path}.{key}")}
    return {path}


def flags_of(build, command):
    text = output(build / "bin/breakeven", command, "--help")
    return {f"{command} {flag}" for flag in re.findall(r"(?m)^ {6}(--[\w-]+=?)", text)}


def prototypes():
    headers = "".join(path.read_text() for path in ROOT.glob("include/breakeven/*.h"))
    return {" ".join(found.split()) for found in re.findall(r"(?m)^BE_EXPORT ([^;]*);", headers)}


def write(build, folder, name):
    (folder / "no-cache").touch()
    variables = {"PATH": f"{build}/tests/bin", "XDG_CACHE_HOME": str(folder / "no-cache")}
    output(build / "bin/breakeven", *WRITERS[name], cwd=folder, env=os.environ | variables)
    return json.loads((folder / "out.json").read_text())


def test_the_librarys_functions(build):
    assert prototypes() == set(listed("functions.txt"))
    names = {re.search(r"(be_\w+)\(", line)[1] for line in listed("functions.txt")}
    assert exports(build / "lib/libbreakeven.so.0") == names


def test_the_drop_ins_names(build, tmp_path):
    """A line has routines and, after a colon, the patterns of their names."""
    names = {
        pattern.replace("?", routine)
        for routines, patterns in (line.split(":") for line in listed("routines.txt"))
        for routine in routines.split()
        for pattern in patterns.split()
    }
    exported = exports(build / "lib/libbreakeven_blas.so.0")
    assert {name for name in exported if not name.startswith("be_python_")} == {"__gmon_start__"}
    source = "".join(f"int {name}(void) {{ return {i}; }}\n" for i, name in enumerate(names))
    (tmp_path / "all.c").write_text(source)
    output("cc", "-shared", "-fPIC", "all.c", "-o", "all.so", cwd=tmp_path)
    program = [build / "tests/bin/client_owners", tmp_path / "all.so", *names]
    owners = output(build / "bin/breakeven", "run", "--quiet", "--", *program).splitlines()
    assert [Path(owner).name for owner in owners] == len(names) * ["libbreakeven_blas.so"]


def test_the_flags(build):
    commands = re.findall(r"(?m)^  (\w+)", output(build / "bin/breakeven", "--help"))
    assert {flag for name in commands for flag in flags_of(build, name)} == set(listed("flags.txt"))


@pytest.mark.parametrize("variable", listed("variables.txt"))
def test_a_variable_is_still_read(build, variable):
    command = [build / "bin/breakeven", "run", "--", "true"]
    done = subprocess.run(command, env=os.environ | {variable: "/no/such"}, capture_output=True)
    assert done.returncode == 2
    assert re.search(f"{variable}|/no/such", done.stderr.decode())


@pytest.mark.parametrize("name", WRITERS)
def test_the_keys_are_still_written(build, tmp_path, name):
    released = key_paths(json.loads((HERE / f"{name}.json").read_text()))
    # These two depend on the machine.
    lost = released - key_paths(write(build, tmp_path, name)) - {".gpu_note", ".notes[]"}
    assert not lost


@pytest.mark.parametrize(
    ("name", "shown"),
    [("run-1", "dgemm"), ("trace-1", "add"), ("dqmc-1", "ensity"), ("bench-1", "NVBLAS")],
)
def test_a_stored_result_opens(build, tmp_path, name, shown):
    output(build / "bin/breakeven", "report", HERE / f"{name}.json", "--html", tmp_path / "page")
    assert shown in (tmp_path / "page").read_text()
