"""The pages of source code, with an anchor at each definition that a link names."""

import ast
import re
from collections import defaultdict
from itertools import pairwise
from pathlib import Path

DEFINITIONS = (ast.FunctionDef, ast.ClassDef)


def definitions_in(code: str) -> dict[str, int]:
    """The first line, from 0, of each function, class and method, as "Class.method"."""

    def first_line(node: ast.FunctionDef | ast.ClassDef) -> int:
        return min(part.lineno for part in [node, *node.decorator_list]) - 1

    lines = {}
    for node in ast.parse(code).body:
        if isinstance(node, DEFINITIONS):
            lines[node.name] = first_line(node)
        if isinstance(node, ast.ClassDef):
            for member in node.body:
                if isinstance(member, DEFINITIONS):
                    lines[f"{node.name}.{member.name}"] = first_line(member)
    return lines


class Listings:
    """Collects the files that pages link to. A page holds one part of the package."""

    def __init__(self, root: Path) -> None:
        self.root = root
        # For each file, the labels that stand before some of its lines.
        self.labels: dict[Path, dict[int, str]] = defaultdict(dict)

    def label(self, file: Path, link_text: str) -> str:
        """That of the definition which the link's text names, or else of the file."""
        label = "source-" + re.sub(r"\W", "-", file.as_posix()).lower()
        self.labels[file][0] = label
        named = re.match(r"`([\w.]+)", link_text)
        if file.suffix != ".py" or not named:
            return label
        lines = definitions_in((self.root / file).read_text("utf-8"))
        parts = named[1].split(".")
        for name in (".".join(parts[-2:]), parts[-1]):
            if name in lines:
                return self.labels[file].setdefault(
                    lines[name], f"{label}-{lines[name]}"
                )
        return label

    def pages(self) -> dict[str, str]:
        """Their Markdown, by the name of each."""
        pages: dict[str, str] = {}
        for file in sorted(self.labels):
            part = _part(file)
            opening = f"---\nnosearch: true\norphan: true\n---\n# Source: {part}"
            name = f"source/{part}.md"
            pages[name] = f"{pages.get(name, opening)}\n\n{self._section(file)}"
        return pages

    def _section(self, file: Path) -> str:
        lines = (self.root / file).read_text("utf-8").splitlines()
        labels = self.labels[file]
        kind = "python" if file.suffix == ".py" else "text"
        blocks = []
        for start, end in pairwise([*sorted(labels), len(lines)]):
            heading = "" if start else f"## `{file.as_posix()}`\n\n"
            code = "\n".join(lines[start:end]).rstrip()
            blocks.append(f"({labels[start]})=\n{heading}``````{kind}\n{code}\n``````")
        return "\n\n".join(blocks)


def _part(name: Path) -> str:
    if name.parts[0] == "dualkit" and len(name.parts) > 2:
        return name.parts[1]
    return "tests" if name.parts[0] == "tests" else "other"
