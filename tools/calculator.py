"""The built-in tool for sums, which models get wrong."""

import ast
import operator
from collections.abc import Callable
from decimal import Context as Precision, Decimal, localcontext
from typing import Annotated, Any

from pydantic import Field

from cuegraph.tools.markers import Inferred
from cuegraph.tools.plugin import BUILT_IN, Plugin
from cuegraph.tools.results import ToolError

_OPERATIONS: dict[type, Callable[..., Decimal]] = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
    ast.Div: operator.truediv,
    ast.Pow: operator.pow,
    ast.USub: operator.neg,
}


@Plugin(BUILT_IN).tool
async def calculate(expression: Annotated[str, Field(max_length=1_000), Inferred]) -> Any:
    """Work out any sum that you state, with + - * / ** and brackets."""
    try:
        with localcontext(Precision(prec=28, Emax=100, Emin=-100)):
            exact = _value(ast.parse(expression.strip(), mode="eval").body)
            shown = {"value": f"{exact.normalize():f}"}
            if exact != exact.to_integral() and exact != round(exact, 2):
                shown["rounded"] = f"{round(exact, 2):f}"
    except SyntaxError, KeyError, ValueError, RecursionError:
        raise ToolError("it takes only numbers, + - * / ** and brackets.") from None
    except ArithmeticError:
        raise ToolError("that sum has no value.") from None
    return shown


def _value(node: ast.expr) -> Decimal:
    match node:
        case ast.Constant(int() | float() as number):
            return Decimal(str(number))
        case ast.UnaryOp(operation, operand):
            return _OPERATIONS[type(operation)](_value(operand))
        case ast.BinOp(left, operation, right):
            return _OPERATIONS[type(operation)](_value(left), _value(right))
    raise ValueError
