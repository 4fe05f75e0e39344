"""`%load_ext breakeven` and `%%breakeven`, in a real Jupyter kernel."""

import re

import pytest

jupyter = pytest.importorskip("jupyter_client.manager")


@pytest.fixture
def cell(calibrated):
    """Runs a cell, and returns its reply and what it showed."""
    machine = calibrated("gpu")
    variables = {
        "PYTHONPATH": machine.build / "python",
        "BREAKEVEN_DEVICE": machine.route,
        "IPYTHONDIR": machine.folder / "ipython",
    }
    connection = str(machine.folder / "kernel.json")
    manager = jupyter.KernelManager(connection_file=connection)
    manager.start_kernel(env=machine.environment(variables), cwd=machine.folder)
    client = manager.client()

    def run(code):
        messages = []
        reply = client.execute_interactive(code, output_hook=messages.append, timeout=120)
        return reply["content"], [m["content"]["data"] for m in messages if "data" in m["content"]]

    try:
        client.start_channels()
        client.wait_for_ready(120)
        yield run
    finally:
        client.stop_channels()
        manager.shutdown_kernel(now=True)


def calls_in(shown):
    """Routine, route and count, which the table and the text must agree on."""
    rows = re.findall(r"<tr><td>(\w+)</td><td>.*?</td><td>(\w+)</td><td>(\d+)<", shown["text/html"])
    assert rows == re.findall(r"(?m)^([a-z]+) +[\dx]+ +(\w+) +(\d+)", shown["text/plain"])
    return sorted(" ".join(row) for row in rows)


def test_a_session(cell):
    setup = "import numpy as np, scipy.linalg\na = np.eye(200) + 1\nnp.linalg.inv(a);"
    for code in setup, "%load_ext breakeven", "np.linalg.inv(a); scipy.linalg.lu_factor(a);":
        reply, shown = cell(code)
        assert (reply["status"], shown) == ("ok", [])

    _, (table, value) = cell("%%breakeven\nb = np.linalg.inv(a)\nround(float((a @ b)[7, 7]), 9)")
    assert calls_in(table) == ["dgemm gpu 1", "dgesv gpu 1"]
    assert all("The program " in table[kind] for kind in ("text/html", "text/plain"))
    assert value["text/plain"] == "1.0"

    reply, (table,) = cell("%%breakeven\nnp.linalg.cholesky(a)\nb[200]")
    assert (reply["status"], reply["ename"]) == ("error", "IndexError")
    assert calls_in(table) == ["dpotrf gpu 1"]
    _, (table,) = cell("%%breakeven\npass")
    assert table["text/plain"].startswith("The program made no BLAS calls")
    assert cell("%%breakeven --fast\npass")[0]["ename"] == "UsageError"

    _, (table,) = cell("%reload_ext breakeven\nimport breakeven\nbreakeven.account()")
    assert calls_in(table) == ["dgemm gpu 1", "dgesv gpu 2", "dgetrf gpu 1", "dpotrf gpu 1"]
