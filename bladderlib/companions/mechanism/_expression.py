"""Functions of time. Their text is parsed to a tree, and is never run as code."""

import math
import re
import reprlib
from collections.abc import Callable
from dataclasses import dataclass
from math import cos, cosh, exp, log, sin, sinh, sqrt, tan, tanh

from ...errors import InputError

MAX_LENGTH, MAX_DEPTH = 2000, 32
NUMBER = r"(?:[0-9]+(?:\.[0-9]*)?|\.[0-9]+)(?:[eE][-+]?[0-9]+)?"
Jet = tuple[float, float, float]  # a value, and its first and second derivatives
Step = float | str

FUNCTIONS: dict[str, tuple[Callable[[float], float], Callable[[float], tuple[float, float]]]] = {
    "sin": (sin, lambda x: (cos(x), -sin(x))),
    "cos": (cos, lambda x: (-sin(x), -cos(x))),
    "tan": (tan, lambda x: (cos(x) ** -2, 2 * tan(x) / cos(x) ** 2)),
    "asin": (math.asin, lambda x: (1 / sqrt(1 - x * x), x / sqrt(1 - x * x) ** 3)),
    "acos": (math.acos, lambda x: (-1 / sqrt(1 - x * x), -x / sqrt(1 - x * x) ** 3)),
    "atan": (math.atan, lambda x: (1 / (1 + x * x), -2 * x / (1 + x * x) ** 2)),
    "sinh": (sinh, lambda x: (cosh(x), sinh(x))),
    "cosh": (cosh, lambda x: (sinh(x), cosh(x))),
    "tanh": (tanh, lambda x: (1 - tanh(x) ** 2, 2 * tanh(x) * (tanh(x) ** 2 - 1))),
    "exp": (exp, lambda x: (exp(x), exp(x))),
    "log": (log, lambda x: (1 / x, -1 / x**2)),
    "sqrt": (sqrt, lambda x: (0.5 / sqrt(x), -0.25 / sqrt(x) ** 3)),
}


@dataclass(frozen=True)
class Expression:
    """A tree in postfix order, so that a long sum needs no recursion."""

    steps: tuple[Step, ...] = (0.0,)

    @property
    def constant(self) -> bool:
        return "t" not in self.steps

    def __call__(self, t: float) -> Jet:
        """The value and two derivatives, exact by the chain rule. NaN where one does not exist."""
        stack: list[Jet] = []
        try:
            for step in self.steps:
                if isinstance(step, float):
                    stack.append((step, 0.0, 0.0))
                elif step == "t":
                    stack.append((float(t), 1.0, 0.0))
                elif step in FUNCTIONS:
                    stack.append(_chain(*FUNCTIONS[step], stack.pop()))
                else:
                    right = stack.pop()
                    stack.append(_combine(step, stack.pop(), right))
        except (ArithmeticError, ValueError):
            return math.nan, math.nan, math.nan
        return stack[0]


def _chain(f: Callable[[float], float], slopes: Callable[[float], tuple], inner: Jet) -> Jet:
    x, dx, ddx = inner
    try:
        first, second = slopes(x)
    except (ArithmeticError, ValueError):  # a force needs only the value, as of sqrt(t) at 0
        first = second = math.nan
    return f(x), first * dx, second * dx * dx + first * ddx


def _combine(operator: str, left: Jet, right: Jet) -> Jet:
    (a, da, dda), (b, db, ddb) = left, right
    if operator == "+":
        return a + b, da + db, dda + ddb
    if operator == "-":
        return a - b, da - db, dda - ddb
    if operator == "*":
        return a * b, da * b + a * db, dda * b + 2 * da * db + a * ddb
    if operator == "/":
        rate = (da - a / b * db) / b
        return a / b, rate, (dda - 2 * rate * db - a / b * ddb) / b
    if not (db or ddb):

        def slopes(x: float) -> tuple[float, float]:
            return b and b * math.pow(x, b - 1), b * (b - 1) and b * (b - 1) * math.pow(x, b - 2)

        return _chain(lambda x: math.pow(x, b), slopes, left)
    value = math.pow(a, b)
    if a <= 0:
        return value, math.nan, math.nan
    _, dlog, ddlog = _combine("*", right, _chain(*FUNCTIONS["log"], left))
    return value, value * dlog, value * (ddlog + dlog * dlog)


def parse(text: str) -> Expression:
    """MATLAB's precedence: ^ associates to the left, and binds tighter than a sign before it."""
    if len(text) > MAX_LENGTH:
        raise InputError(f"an expression holds at most {MAX_LENGTH} characters, not {len(text)}")
    tokens = ["", *reversed(re.findall(rf"{NUMBER}|\w+|\S", text))]
    steps: list[Step] = []

    def refuse(wanted: str) -> InputError:
        found = reprlib.repr(tokens[-1]) if tokens[-1] else "the end"
        return InputError(f"bad expression {reprlib.repr(text)}: expected {wanted}, found {found}")

    def expect(token: str) -> None:
        if tokens[-1] != token:
            raise refuse(repr(token) if token else "one of + - * / ^")
        tokens.pop()

    def emit(step: str, operands: int) -> None:
        # Constants are folded, so that sqrt(0) is never asked for a slope.
        steps.append(step)
        if all(isinstance(operand, float) for operand in steps[-operands - 1 : -1]):
            steps[-operands - 1 :] = [Expression(tuple(steps[-operands - 1 :]))(0)[0]]

    def series(operators: tuple[str, ...], operand: Callable[[int], None], depth: int) -> None:
        operand(depth)
        while tokens[-1] in operators:
            operator = tokens.pop()
            operand(depth)
            emit(operator, 2)

    def signed(operand: Callable[[int], None], depth: int) -> None:
        negative = False
        while tokens[-1] in ("+", "-"):
            negative ^= tokens.pop() == "-"
        operand(depth)
        if negative:
            steps.append(-1.0)
            emit("*", 2)

    def product(depth: int) -> None:
        series(("*", "/"), lambda depth: signed(power, depth), depth)

    def power(depth: int) -> None:
        series(("^",), lambda depth: signed(atom, depth), depth)

    def atom(depth: int) -> None:
        token = tokens[-1]
        if token in ("t", "pi") or re.fullmatch(NUMBER, token):
            tokens.pop()
            steps.append("t" if token == "t" else math.pi if token == "pi" else float(token))
            return
        if token in FUNCTIONS:
            tokens.pop()
        elif token != "(":
            raise refuse(f"a number, t, pi, '(' or one of {' '.join(FUNCTIONS)}")
        if depth == MAX_DEPTH:
            raise InputError(f"an expression nests at most {MAX_DEPTH} parentheses")
        expect("(")
        series(("+", "-"), product, depth + 1)
        expect(")")
        if token != "(":
            emit(token, 1)

    series(("+", "-"), product, 0)
    expect("")
    if not all(math.isfinite(step) for step in steps if isinstance(step, float)):
        raise InputError(f"bad expression {reprlib.repr(text)}: it holds a non-finite number")
    return Expression(tuple(steps))
