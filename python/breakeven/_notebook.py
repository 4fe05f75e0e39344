"""`%load_ext breakeven` and `%%breakeven`, for IPython and Jupyter."""

import ast
from typing import Any

from breakeven._account import account
from breakeven._drop_in import install


def _run(shell: Any, cell: str) -> Any:
    """Returns the value of the last line. A nested run_cell would swallow the cell's error."""
    code = shell.transform_cell(cell)
    name = shell.compile.cache(code)
    tree = shell.transform_ast(shell.compile.ast_parse(code, name))
    last = tree.body.pop() if tree.body and isinstance(tree.body[-1], ast.Expr) else None
    exec(shell.compile(tree, name, "exec"), shell.user_global_ns, shell.user_ns)
    if last is None:
        return None
    expression = shell.compile(ast.Expression(last.value), name, "eval")
    value = eval(expression, shell.user_global_ns, shell.user_ns)
    return None if cell.rstrip().endswith(";") else value


def load_ipython_extension(shell: Any) -> None:
    """IPython calls this for `%load_ext breakeven`."""
    from IPython.core.error import UsageError
    from IPython.display import display

    def breakeven(line: str, cell: str) -> Any:
        """Runs the cell, and then shows its account."""
        if line.strip():
            raise UsageError(f"%%breakeven takes no arguments, but got '{line.strip()}'")
        before = account()
        try:
            return _run(shell, cell)
        finally:
            display(account().since(before))

    install()
    shell.register_magic_function(breakeven, "cell")
