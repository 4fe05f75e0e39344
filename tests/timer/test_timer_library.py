"""libbreakeven.so as its users meet it: its header and the examples."""

import re
import subprocess
from pathlib import Path

import pytest

INCLUDE = Path(__file__).resolve().parents[2] / "include"


def output(*command, **options):
    return subprocess.run(command, capture_output=True, text=True, check=True, **options).stdout


def counts(table):
    """Each region's name, with its indent, and its count."""
    heading, *lines = table
    return [(line[heading.index("region") :], int(line.split()[1])) for line in lines]


def test_it_links_no_cuda(build):
    library = build / "lib/libbreakeven.so"
    needed = re.findall(r"NEEDED +(\S+)", output("objdump", "-p", library))
    assert needed
    assert not [name for name in needed if name.startswith(("libcu", "libnv"))]


@pytest.mark.parametrize(("language", "standard"), [("c", "c99"), ("c++", "c++11")])
def test_the_header_stands_alone(language, standard):
    flags = ["-x", language, f"-std={standard}", "-pedantic", "-Wall", "-Wextra", "-Werror"]
    source = "#include <breakeven/timer.h>\nbe_stream stream;\n"
    assert output("cc", *flags, "-I", INCLUDE, "-fsyntax-only", "-", input=source) == ""


def test_the_c_example(build):
    text = output(build / "bin/example_timer_c")
    assert "14.392727" in text
    assert float(re.search(r"took (\S+) ms", text)[1]) > 0


def test_the_cpp_example(build):
    total, *table = output(build / "bin/example_timer_cpp").splitlines()
    assert total == f"The total is {sum(sum(range(s, s + 100000)) for s in range(20))}."
    assert counts(table) == [("step", 20), ("  fill", 20), ("  sum", 20)]


@pytest.mark.gpu
def test_the_cuda_example(build):
    *table, clocks = output(build / "bin/example_timer_cuda").splitlines()
    assert counts(table) == [("round", 5), ("  upload", 5), ("  kernel", 5)]
    host, stream = map(float, re.findall(r"(\S+) ms", clocks))
    assert stream > host > 0
