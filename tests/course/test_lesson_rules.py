"""The rules that let a lesson survive Stop, a restart and any cell run twice.

A stopped cell loses its variables (dualkit/course/cells.py). That is enough only if
each variable comes from one cell, and no cell changes what another has made.
"""

import ast
import builtins
import re
import symtable
from collections import Counter

import jupytext
import pytest

from dualkit.course.cells import assigned_names
from dualkit.files import NOTEBOOKS

SOURCES = sorted((NOTEBOOKS / "source").glob("[0-9]*.py"))
IMPORTS = (ast.Import, ast.ImportFrom)
DEFINITIONS = (ast.FunctionDef, ast.ClassDef)
CHANGING = {
    "append",
    "extend",
    "insert",
    "pop",
    "remove",
    "sort",
    "reverse",
    "clear",
    "update",
    "setdefault",
}
CHANGING |= {"backward", "load_state_dict"}
MAKERS = {
    "copy_of",
    "new_pupil",
    "build_pair",
    "build_language_models",
    "deepcopy",
    "pretrained_pair",
    "asking_pair",
    "Matcher",
}


def nodes(tree, *kinds):
    return [node for node in ast.walk(tree) if isinstance(node, kinds)]


def called(call):
    return getattr(call.func, "attr", None) or getattr(call.func, "id", None)


def root(node):
    """`pairs` for `pairs["tied"].primal`, `*pairs` and `pairs.items()`."""
    while isinstance(node, (ast.Attribute, ast.Subscript, ast.Starred, ast.Call)):
        node = node.func if isinstance(node, ast.Call) else node.value
    return getattr(node, "id", None)


def bound(cell):
    imported = [
        a.asname or a.name.split(".")[0]
        for node in nodes(cell, *IMPORTS)
        for a in node.names
    ]
    defined = [node.name for node in cell.body if isinstance(node, DEFINITIONS)]
    return {*assigned_names(cell), *imported, *defined} - {"_"}


def only_counted(cell):
    """The names that a cell binds as a `for` loop's variables, and in no other way."""
    loops = [
        loop
        for part in cell.body
        if not isinstance(part, DEFINITIONS)
        for loop in nodes(part, ast.For)
    ]
    counted = Counter(name for loop in loops for name in assigned_names(loop.target))
    return {
        name
        for name, times in Counter(assigned_names(cell)).items()
        if counted[name] == times
    }


def read(cell):
    """The global names that a cell and its functions read."""
    found = set()
    tables = [symtable.symtable(ast.unparse(cell), "cell", "exec")]
    for table in tables:
        found |= {
            one.get_name()
            for one in table.get_symbols()
            if one.is_referenced() and one.is_global()
        }
        tables += table.get_children()
    return found


def scopes(cell):
    """A cell, and each function or class in it, with the names that they make."""
    yield (
        ast.Module(
            [part for part in cell.body if not isinstance(part, DEFINITIONS)], []
        ),
        bound(cell),
    )
    for part in cell.body:
        if isinstance(part, ast.FunctionDef):  # other cells may call it
            yield part, {name for line in part.body for name in assigned_names(line)}
        elif isinstance(part, ast.ClassDef):
            yield part, {"self", *bound(cell)}


def late_imports(cells):
    return [ast.unparse(node) for cell in cells[1:] for node in nodes(cell, *IMPORTS)]


def reused_names(cells):
    times = Counter(name for cell in cells for name in bound(cell))
    kept = {
        name
        for cell in cells
        for name in (bound(cell) - only_counted(cell)) | (read(cell) - bound(cell))
    }
    return sorted(
        name
        for name in kept
        if times[name] > 1 or (times[name] and hasattr(builtins, name))
    )


def changes_to_other_cells(cells):
    made = set().union(*map(set, map(assigned_names, cells)))
    found = []
    for scope, own in (one for cell in cells for one in scopes(cell)):
        stores = [
            n
            for n in nodes(scope, ast.Attribute, ast.Subscript)
            if not isinstance(n.ctx, ast.Load)
        ]
        calls = [
            call.func for call in nodes(scope, ast.Call) if called(call) in CHANGING
        ]
        others = made - own - {argument.arg for argument in nodes(scope, ast.arg)}
        found += [ast.unparse(node) for node in stores + calls if root(node) in others]
    return found


def unsafe_training(cells):
    """Calls of `train` that Stop would not end, or whose model is another cell's."""
    functions = [
        part
        for cell in cells
        for part in cell.body
        if isinstance(part, ast.FunctionDef)
    ]
    makers = MAKERS | {
        f.name for f in functions if MAKERS & set(map(called, nodes(f, ast.Call)))
    }

    def is_new(node, scope):
        if makers & set(map(called, nodes(node, ast.Call))):
            return True
        if isinstance(node, ast.IfExp):
            return is_new(node.body, scope) and is_new(node.orelse, scope)
        name = root(node.args[0] if isinstance(node, ast.Call) and node.args else node)
        origins = [(n.targets, n.value) for n in nodes(scope, ast.Assign)]
        origins += [([n.target], n.iter) for n in nodes(scope, ast.For)]
        return any(
            value.end_lineno < node.lineno and is_new(value, scope)
            for targets, value in origins
            for target in targets
            if name in (root(target), *assigned_names(target))
        )

    return [
        ast.unparse(call)
        for scope, _ in (one for cell in cells for one in scopes(cell))
        for call in nodes(scope, ast.Call)
        if called(call) == "train"
        and not (root(call.func) == "lesson" and is_new(call.args[0], scope))
    ]


def cells_of(source):
    cells = jupytext.read(source, fmt="py:percent").cells
    code = [
        c
        for c in cells
        if c.cell_type == "code" and "exercise" not in c.metadata.get("tags", [])
    ]
    return [ast.parse(cell.source) for cell in code]


@pytest.mark.parametrize(
    "rule", [late_imports, reused_names, changes_to_other_cells, unsafe_training]
)
@pytest.mark.parametrize("source", SOURCES, ids=lambda source: source.stem)
def test_a_lesson_keeps_the_rule(source, rule):
    assert rule(cells_of(source)) == []


def test_every_set_up_is_its_imports_and_the_same_start():
    starts = {
        tuple(
            re.sub(r"(, extra='\w+')?, full=.+\)", ", full=...)", ast.unparse(line))
            for line in cells_of(source)[0].body
            if not isinstance(line, IMPORTS)
        )
        for source in SOURCES
    }
    assert starts == {
        (
            "SCALE = os.environ.get('DUALKIT_SCALE', 'quick')",
            "lesson = start(SCALE, full=...)",
        )
    }


@pytest.mark.parametrize(
    ("rule", "cells", "faults"),
    [
        (late_imports, ["import os", "def f():\n  import re"], ["import re"]),
        (reused_names, ["gru = untrained()", "gru = fit()"], ["gru"]),
        (reused_names, ["from a import gaps", "def gaps(): ..."], ["gaps"]),
        (reused_names, ["pair = load()", "for pair in pairs: ..."], ["pair"]),
        (reused_names, ["for n in a: ...", "for n in b: ...", "print(n)"], ["n"]),
        (
            reused_names,
            ["for n in a: print(n)", "for n in b: print([n for n in n])"],
            [],
        ),
        (changes_to_other_cells, ["found = {}", "found['a'] = 1"], ["found['a']"]),
        (
            changes_to_other_cells,
            ["rows = []\ndef add():\n  rows.append(1)"],
            ["rows.append"],
        ),
        (changes_to_other_cells, ["rows = []\nrows.append(1)"], []),
        (unsafe_training, ["p = build_pair()\ntrain(S(p))"], ["train(S(p))"]),
        (
            unsafe_training,
            ["p = build_pair()", "lesson.train(S(p))"],
            ["lesson.train(S(p))"],
        ),
        (unsafe_training, ["p = warm\nlesson.train(S(p))"], ["lesson.train(S(p))"]),
        (
            unsafe_training,
            ["def fit(p):\n  lesson.train(S(p))"],
            ["lesson.train(S(p))"],
        ),
        (unsafe_training, ["p = copy.deepcopy(warm)\nm = S(p)\nlesson.train(m)"], []),
    ],
)
def test_the_rules_catch_what_they_should(rule, cells, faults):
    assert rule([ast.parse(cell) for cell in cells]) == faults
