"""Speeds up NumPy's and SciPy's linear algebra, on a GPU or the CPU, with no other change.

Call `install()`, write `%load_ext breakeven` in a notebook, or start a script with
`python -m breakeven`. `account()` then says where each call went, and what that saved.
"""

import importlib
from types import ModuleType

from breakeven._account import Account, account
from breakeven._drop_in import install
from breakeven._notebook import load_ipython_extension

__all__ = ["Account", "account", "install", "load_ipython_extension"]


def __getattr__(name: str) -> ModuleType:
    """`breakeven.dqmc` is imported on first use, since it alone needs NumPy and h5py."""
    if name == "dqmc":
        return importlib.import_module("breakeven.dqmc")
    raise AttributeError(f"module 'breakeven' has no attribute {name!r}")
