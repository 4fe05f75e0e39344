"""Speeds up NumPy's and SciPy's linear algebra, on a GPU or the CPU, with no other change.

Call `install()`, write `%load_ext breakeven` in a notebook, or start a script with
`python -m breakeven`. `account()` then says where each call went, and what that saved.
"""

from breakeven._account import Account, account
from breakeven._drop_in import install
from breakeven._notebook import load_ipython_extension

__all__ = ["Account", "account", "install", "load_ipython_extension"]
