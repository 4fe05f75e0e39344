"""Runs `breakeven trace`, and checks what must hold for every report."""

import json
import os
import subprocess

import pytest


def trace(build, folder, *program, status=0, variables=None, **options):
    """The finished process, and the report."""
    path = folder / "trace.json"
    result = subprocess.run(
        [build / "bin/breakeven", "trace", "--report", path, "--", *program],
        capture_output=True,
        text=True,
        cwd=folder,
        env=os.environ | (variables or {}),
        timeout=120,
        **options,
    )
    assert result.returncode == status, result.stderr
    report = json.loads(path.read_text())
    assert (report["format"], report["kind"]) == (1, "trace")
    assert sum(parts(report).values()) == pytest.approx(report["wall_seconds"], rel=1e-6)
    assert report["findings"]
    for finding in report["findings"]:
        assert f"{finding['text']} Remedy: {finding['remedy']}" in " ".join(result.stderr.split())
    return result, report


def parts(report):
    return {row["part"]: row["seconds"] for row in report["breakdown"]}


def launches(report):
    return sum(row["count"] for row in report["kernels"])


def copies(report):
    return {(row["direction"], row["memory"]): row["bytes"] for row in report["copies"]}
