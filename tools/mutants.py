"""Tries mutants of every solution against its checker.

Usage: `python -m tools.mutants [NAME ...]`

A mutant is a solution with one small edit, such as `<` for `<=`. One that its checker
calls correct has survived. Then either the checker is too weak, or the mutant is right
after all. The right ones are listed in tests/course/LESSON/surviving_mutants.txt, each
with its reason.
"""

import ast
import copy
import math
import re
import sys
import warnings
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import combinations
from pathlib import Path
from typing import Any

import jupytext
import numpy as np
import torch

from dualkit import exercises
from dualkit.corpora import BOS, PAD
from dualkit.course.your_own_pair import look_back
from dualkit.objectives.dual_game import leave_one_out
from tools.build_notebooks import SOURCES

SURVIVORS = sorted(
    Path(__file__).parents[1].glob("tests/course/*/surviving_mutants.txt")
)

OPERATORS: dict[type, list[type]] = {
    ast.Add: [ast.Sub, ast.Mult],
    ast.Sub: [ast.Add],
    ast.Mult: [ast.Div, ast.Add],
    ast.Div: [ast.Mult, ast.FloorDiv],
    ast.FloorDiv: [ast.Div, ast.Mod],
    ast.Mod: [ast.FloorDiv],
    ast.Pow: [ast.Mult],
    ast.MatMult: [ast.Mult],
    ast.BitAnd: [ast.BitOr, ast.Add],
    ast.And: [ast.Or],
    ast.Or: [ast.And],
    ast.Lt: [ast.LtE, ast.Gt, ast.NotEq],
    ast.LtE: [ast.Lt, ast.GtE, ast.Eq],
    ast.Gt: [ast.GtE, ast.Lt, ast.NotEq],
    ast.GtE: [ast.Gt, ast.LtE, ast.Eq],
    ast.Eq: [ast.NotEq, ast.Gt],
    ast.NotEq: [ast.Eq, ast.Lt],
    ast.In: [ast.NotIn],
}
IN_PLACE = {ast.Add: "add_", ast.Sub: "sub_", ast.Mult: "mul_", ast.Div: "div_"}
COMMUTATIVE = (ast.Add, ast.Mult, ast.BitAnd)

# Functions and methods that a student may take for each other.
CONFUSED = [
    ("min", "max", "sum"),
    ("sum", "mean", "amax"),
    ("argmin", "argmax"),
    ("softmax", "log_softmax", "sigmoid"),
    ("sigmoid", "tanh", "relu"),
    ("exp", "log", "sqrt"),
    ("log", "log2"),
    ("abs", "square"),
    ("tril", "triu"),
    ("cat", "stack"),
    ("zeros", "ones"),
    ("rfft", "fft"),
    ("hann_window", "hamming_window"),
    ("indices", "values"),
    ("numel", "dim"),
]


@dataclass(frozen=True)
class Exercise:
    """A lesson's solution, and the checker that the lesson gives it to."""

    name: str
    solution: str
    checker: str
    helpers: str = ""  # code of the lesson that the solution calls

    def verdict(self, source: str) -> exercises.Verdict:
        """What the checker says if this source stands in the solution's place."""
        names: dict[str, Any] = {
            **vars(look_back),
            "__name__": "__main__",
            "np": np,
            "torch": torch,
            "math": math,
            "Counter": Counter,
            "BOS": BOS,
            "PAD": PAD,
            "advantages": leave_one_out,
        }
        exec(f"{self.helpers}\n{source}", names)
        return getattr(exercises, self.checker)(names[self.name])


@dataclass(frozen=True)
class Mutant:
    edit: str  # "before ⇒ after", with enough around it to tell the place
    source: str


def all_exercises() -> dict[str, Exercise]:
    found = {}
    for path in SOURCES:
        cells = jupytext.read(path, fmt="py:percent").cells
        lesson = "\n".join(cell.source for cell in cells)
        helpers = [
            cell.source for cell in cells if cell.source.startswith("def ngrams")
        ]
        for cell in cells:
            if "solution" in cell.metadata.get("tags", []):
                name = re.findall(r"(?:def|class) (\w+)", cell.source)[0]
                checker = re.findall(rf"exercises\.(check_\w+)\({name}\)", lesson)[0]
                found[name] = Exercise(name, cell.source, checker, "\n".join(helpers))
                helpers.append(cell.source)  # a later solution may call this one
    return found


def edited(node: ast.AST, **fields: Any) -> ast.AST:
    """A copy of the node, with other values in these fields."""
    other = copy.copy(node)
    vars(other).update(fields)
    return other


def other_operators(node: ast.AST) -> Iterator[ast.AST]:
    if isinstance(node, ast.BinOp | ast.BoolOp | ast.AugAssign):
        for operator in OPERATORS.get(type(node.op), []):
            yield edited(node, op=operator())
    if isinstance(node, ast.Compare):
        for operator in OPERATORS.get(type(node.ops[0]), []):
            yield edited(node, ops=[operator(), *node.ops[1:]])


def other_constants(node: ast.AST) -> Iterator[ast.AST]:
    """A dimension is a constant too."""
    if ast.unparse(node) == "torch.inf":
        yield ast.Constant(1.0)
    if not isinstance(node, ast.Constant):
        return
    if isinstance(node.value, bool):
        yield ast.Constant(not node.value)
    elif isinstance(node.value, int):
        yield ast.Constant(node.value + 1)
        yield ast.Constant(node.value - 1)
    elif isinstance(node.value, float):
        yield ast.Constant(node.value + 0.05)
        yield ast.Constant(node.value - 0.05)
    elif isinstance(node.value, str):
        yield ast.Constant("")


def other_functions(node: ast.AST) -> Iterator[ast.AST]:
    if isinstance(node, ast.Name | ast.Attribute):
        field = "id" if isinstance(node, ast.Name) else "attr"
        name = getattr(node, field)
        rivals = {rival for group in CONFUSED if name in group for rival in group}
        for rival in sorted(rivals - {name}):
            yield edited(node, **{field: rival})


def other_orders(node: ast.AST) -> Iterator[ast.AST]:
    """Two operands, arguments or results change places."""
    if isinstance(node, ast.BinOp) and not isinstance(node.op, COMMUTATIVE):
        yield edited(node, left=node.right, right=node.left)
    if isinstance(node, ast.Call | ast.Tuple | ast.List):
        field = "args" if isinstance(node, ast.Call) else "elts"
        items = getattr(node, field)
        if isinstance(node, ast.Tuple) and all(
            isinstance(item, ast.Constant) for item in items
        ):
            return  # a list of choices, such as (1, 2, 3, 4), whose order means nothing
        for first, second in combinations(range(len(items)), 2):
            swapped = list(items)
            swapped[first] = items[second]
            swapped[second] = items[first]
            yield edited(node, **{field: swapped})


def with_a_part_dropped(node: ast.AST) -> Iterator[ast.AST]:
    """Such as a term, a minus, `.detach()`, a mask or a transpose."""
    if isinstance(node, ast.BinOp):
        yield from (node.left, node.right)
    elif isinstance(node, ast.BoolOp):
        yield from node.values
    elif isinstance(node, ast.UnaryOp):
        yield node.operand
    elif isinstance(node, ast.Subscript | ast.Attribute):
        if isinstance(node.ctx, ast.Load):
            yield node.value
    elif isinstance(node, ast.Call):
        yield from node.args
        if node.args:
            yield edited(node, args=node.args[:-1])
        if node.keywords:
            yield edited(node, keywords=node.keywords[:-1])
        if isinstance(node.func, ast.Attribute):
            yield node.func.value
    elif isinstance(node, ast.Slice) and (node.lower or node.upper):
        yield ast.Slice()
    elif isinstance(node, ast.comprehension) and node.ifs:
        yield edited(node, ifs=[])
    elif isinstance(node, ast.Assign | ast.AugAssign | ast.If):
        yield ast.Pass()


def in_place_forms(node: ast.AST, arguments: set[str]) -> Iterator[ast.AST]:
    """The same numbers, but written into one of the function's arguments."""

    def is_argument(part: ast.AST) -> bool:
        return isinstance(part, ast.Name) and part.id in arguments

    if isinstance(node, ast.BinOp) and type(node.op) in IN_PLACE:
        orders = [(node.left, node.right)]
        if isinstance(node.op, COMMUTATIVE):
            orders.append((node.right, node.left))
        for target, other in orders:
            if is_argument(target):
                method = ast.Attribute(target, IN_PLACE[type(node.op)], ast.Load())
                yield ast.Call(method, [other], [])
    if isinstance(node, ast.Attribute) and is_argument(node.value):
        in_place = f"{node.attr}_"
        if hasattr(torch.Tensor, in_place):
            yield edited(node, attr=in_place)


def other_variables(node: ast.AST, variables: set[str]) -> Iterator[ast.AST]:
    if (
        isinstance(node, ast.Name)
        and isinstance(node.ctx, ast.Load)
        and node.id in variables
    ):
        for name in sorted(variables - {node.id}):
            yield edited(node, id=name)


def replacements(node: ast.AST, function: ast.FunctionDef) -> Iterator[ast.AST]:
    arguments = {argument.arg for argument in function.args.args}
    assigned = {
        part.id
        for part in ast.walk(function)
        if isinstance(part, ast.Name) and isinstance(part.ctx, ast.Store)
    }
    yield from other_operators(node)
    yield from other_constants(node)
    yield from other_functions(node)
    yield from other_orders(node)
    yield from with_a_part_dropped(node)
    yield from in_place_forms(node, arguments)
    yield from other_variables(node, arguments | assigned)


def with_replaced(tree: ast.AST, node: ast.AST, replacement: ast.AST) -> str:
    """The tree's source, with the replacement for that node."""
    # deepcopy takes whatever its memo has for an object as that object's copy.
    mutated = copy.deepcopy(tree, {id(node): replacement})
    return ast.unparse(ast.fix_missing_locations(mutated))


def mutants_of(solution: str) -> Iterator[Mutant]:
    tree = ast.parse(solution)
    # Of a class, the student writes only the last method.
    function = [node for node in ast.walk(tree) if isinstance(node, ast.FunctionDef)][
        -1
    ]
    if ast.get_docstring(function):
        del function.body[0]
    seen = {ast.unparse(tree)}
    parents = {
        child: parent
        for parent in ast.walk(function)
        for child in ast.iter_child_nodes(parent)
    }
    for statement in function.body:
        for node in ast.walk(statement):
            if not isinstance(node, ast.expr | ast.stmt | ast.comprehension):
                continue
            shown: ast.AST = node
            while is_too_small(shown):
                shown = parents[shown]
            for replacement in replacements(node, function):
                source = with_replaced(tree, node, replacement)
                if source not in seen and is_python(source):
                    seen.add(source)
                    before = one_line(ast.unparse(shown))
                    after = one_line(with_replaced(shown, node, replacement))
                    yield Mutant(f"{before} ⇒ {after}", source)


def is_too_small(node: ast.AST) -> bool:
    """A lone name, number or index would not tell which place is meant."""
    if isinstance(node, ast.Tuple):
        return any(isinstance(item, ast.Slice) for item in node.elts)
    return isinstance(
        node, ast.Name | ast.Constant | ast.Slice | ast.UnaryOp | ast.keyword
    )


def one_line(source: str) -> str:
    return " ".join(source.split())


def is_python(source: str) -> bool:
    try:
        compile(source, "mutant", "exec")
    except SyntaxError:
        return False
    return True


def survivors_of(exercise: Exercise) -> set[str]:
    """The edits after which the checker still says that the answer is correct."""
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # a mutant may well divide by zero
        return {
            mutant.edit
            for mutant in mutants_of(exercise.solution)
            if exercise.verdict(mutant.source)
        }


def listed_survivors() -> dict[str, set[str]]:
    """By exercise, the edits that are known to leave its solution right."""
    listed: dict[str, set[str]] = {}
    name = ""
    text = "\n".join(path.read_text(encoding="utf-8") for path in SURVIVORS)
    for line in text.splitlines():
        if " ⇒ " in line and not line.startswith("#"):
            listed[name].add(line.strip())
        elif line.isidentifier():
            name = line
            listed[name] = set()
    return listed


def main(names: list[str]) -> int:
    """Prints each survivor that is not listed, and returns how many there are."""
    known = all_exercises()
    listed = listed_survivors()
    unlisted = 0
    for name in names or known:
        for edit in sorted(survivors_of(known[name]) - listed.get(name, set())):
            print(f"{name}: {edit}")
            unlisted += 1
    return unlisted


if __name__ == "__main__":
    sys.exit(1 if main(sys.argv[1:]) else 0)
