"""Sphinx's sources.

They are laid out like the repository, so that its links hold on the site too.
"""

import os
import re
import shutil
from collections.abc import Iterable
from fnmatch import fnmatch
from pathlib import Path

from dualkit.course.teaching.notebook_files import assignments, lessons, write_notebook
from dualkit.errors import DualkitError
from dualkit.files import write_atomically
from tools.course_map import PARTS
from tools.site.downloads import Hosting, write_download
from tools.site.figures import take_out_figures
from tools.site.front import front_page
from tools.site.lessons import for_the_web, title_of
from tools.site.listings import Listings

# A page of docs/ that is named nowhere here goes under "Manual".
FIRST_IN_MANUAL = ["running", "teaching", "your-data", "comparing", "extending"]
RESULTS = ("results", "speed")
REFERENCE = ("notation", "package", "reference", "sources")
# The assignments' solutions and the written questions' answers, and the files that
# repeat them.
WITHHELD = (
    "notebooks/assignments/solutions*",
    "notebooks/source/a[0-9]*",
    "tests/course/teaching/test_assignment*",
    "tests/fixtures/*-edition-cells.json",
)
LINK = re.compile(r"(?<=\]\()(?!\w+:)([^)#\s]+)(#[^)\s]*)?(?=\))")


class Pages:
    def __init__(self, root: Path, source: Path) -> None:
        self.root = root.resolve()
        self.source = source
        self.listings = Listings(self.root)

    def write(self, name: str | Path, text: str) -> None:
        (self.source / name).parent.mkdir(parents=True, exist_ok=True)
        (self.source / name).write_text(text, encoding="utf-8")

    def copy(self, file: Path, name: str | Path) -> None:
        (self.source / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(file, self.source / name)

    def relinked(self, page: Path) -> str:
        """The page's text.

        What is no page on GitHub, such as a file of code, gets one to link to.
        """

        def relink(link: re.Match[str]) -> str:
            target = (page.parent / link[1]).resolve()
            name = Path(os.path.relpath(target, self.root))
            if any(fnmatch(name.as_posix(), pattern) for pattern in WITHHELD):
                raise DualkitError(
                    f"{page.name} links to {name}, which has answers. "
                    "Name it without a link."
                )
            if name.as_posix() in ("slides", "README.md"):
                ours = "slides.md" if target.is_dir() else f"overview.md{link[2] or ''}"
            elif target.is_file() and name.suffix in (".png", ".pdf"):
                self.copy(target, name)
                return link[0]
            elif target.is_file() and name.suffix not in (".md", ".ipynb"):
                # The link's text may have brackets of its own, as in `f(x=[])`.
                before = link.string[: link.start()].removesuffix("](")
                text = re.search(r"`[^`]*`$", before[-2000:])
                return "#" + self.listings.label(name, text[0] if text else "")
            else:
                return link[0]
            return "../" * len(page.parent.relative_to(self.root).parts) + ours

        return LINK.sub(relink, page.read_text(encoding="utf-8"))


def _contents(caption: str, names: Iterable[str]) -> str:
    entries = "\n".join(names)
    return (
        f"```{{toctree}}\n:hidden:\n:caption: {caption}\n\n{entries}\n```"
        if entries
        else ""
    )


def _navigation(
    notebooks: list[Path], assigned: list[Path], docs: list[str], last: list[str]
) -> str:
    def of_docs(names: Iterable[str]) -> list[str]:
        return [f"docs/{name}" for name in dict.fromkeys(names) if name in docs]

    def of_part(numbers: range) -> list[str]:
        names = [notebook.stem for notebook in notebooks]
        return [f"notebooks/{name}" for name in names if int(name[:2]) in numbers]

    results = [name for name in docs if name.startswith(RESULTS)]
    manual = [
        name for name in [*FIRST_IN_MANUAL, *docs] if name not in (*results, *REFERENCE)
    ]
    sections = {
        **{title: of_part(numbers) for title, numbers in PARTS.items()},
        "Assignments and slides": [
            *(f"notebooks/assignments/{one.stem}" for one in assigned),
            "slides",
        ],
        "Results": of_docs(results),
        "Manual": ["overview", *of_docs(manual)],
        "Reference": [*of_docs(REFERENCE), "data/README", *last],
    }
    return "\n\n".join(_contents(*section) for section in sections.items())


def gather(root: Path, source: Path, hosting: Hosting) -> None:
    """What goes into source/files is published as it is."""
    pages = Pages(root, source)
    notebooks = lessons(root / "notebooks")
    docs = sorted(pages.root.glob("docs/*.md"), key=lambda page: page.stem)
    changelog = list(pages.root.glob("CHANGELOG.md"))
    for page in (*docs, pages.root / "data" / "README.md", *changelog):
        pages.write(page.relative_to(pages.root), pages.relinked(page))

    decks = ["# Slides\n\nEach deck introduces its lesson's idea, as a PDF.\n"]
    for notebook in (
        *notebooks,
        *(assigned := [*assignments(root / "notebooks").values()]),
    ):
        page_content = for_the_web(notebook, hosting)
        for name, png in take_out_figures(page_content, notebook.stem).items():
            write_atomically(source / name, png)
        write_notebook(page_content, source / notebook.relative_to(root))
        write_download(notebook, source / "files", hosting)
    for lesson in notebooks:
        pages.copy(root / "slides" / f"{lesson.stem}.pdf", f"files/{lesson.stem}.pdf")
        number, _, title = title_of(lesson).partition(". ")
        decks.append(f'{number}. <a href="files/{lesson.stem}.pdf">{title}</a>')
    pages.write("slides.md", "\n".join(decks))

    readme = pages.relinked(pages.root / "README.md")
    pages.write("overview.md", "# Overview and set-up\n" + readme.partition("\n")[2])
    navigation = _navigation(
        notebooks,
        assigned,
        [page.stem for page in docs],
        [page.stem for page in changelog],
    )
    pages.copy(Path(__file__).parents[2] / "docs" / "map.png", "docs/map.png")
    pages.write("index.md", f"{front_page(notebooks, hosting)}\n\n{navigation}")
    for name, listing in pages.listings.pages().items():
        pages.write(name, listing)
