"""Runs show_input, and solves the free model on what it prints."""

import json
import os
import subprocess
from pathlib import Path

import numpy as np

EXAMPLES = Path(__file__).resolve().parents[3] / "examples/dqmc"


def attempt(path, *overrides, **options):
    program = Path(os.environ["BREAKEVEN_BUILD"]) / "tests/bin/show_input"
    return subprocess.run(
        [program, path, *overrides], capture_output=True, text=True, timeout=60, **options
    )


def load(path, *overrides, **options):
    done = attempt(path, *overrides, **options)
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout)


def refusal(path, *overrides):
    done = attempt(path, *overrides)
    assert done.returncode == 2, done.stderr
    assert done.stderr.count("\n") == 1
    return done.stderr


def write(path, text):
    path.write_bytes(text.encode())
    return path


def write_geometry(folder, text):
    """Returns an input that names it."""
    write(folder / "a.geom", text)
    return write(folder / "a.in", "gfile = a.geom\n")


def without_notes(shown):
    return {**shown, "notes": None}


def hopping(shown, spin=0):
    elements = np.array(shown["hopping"][spin])
    if shown["imaginary"][spin]:
        elements = elements + 1j * np.array(shown["imaginary"][spin])
    return elements.reshape(shown["sites"], -1).T


def pair_tables(shown):
    """The class and the sign of each pair."""
    return np.reshape(np.transpose(shown["pairs"]), (2, shown["sites"], -1))


def free_green(shown, spin=0):
    energies, states = np.linalg.eigh(hopping(shown, spin) - np.diag(shown["mu"][spin]))
    return states / (1 + np.exp(-shown["slices"] * shown["dtau"] * energies)) @ states.T


def class_means(shown, matrix):
    classes, signs = pair_tables(shown)
    return np.bincount(classes.ravel(), (signs * matrix).ravel()) / np.bincount(classes.ravel())


def transform(shown, matrix, k):
    """By the definition, over all pairs of cells."""
    orbitals = shown["orbitals"]
    origins = np.array(shown["positions"])[::orbitals]
    waves = np.kron(np.exp(1j * origins @ k)[:, None], np.eye(orbitals))
    return waves.T @ matrix @ waves.conj() / len(origins)
