"""Sphinx, and a check of the links in what it has written."""

import shutil
import subprocess
import sys
import tempfile
from functools import cache
from pathlib import Path
from urllib.parse import unquote, urlsplit

import lxml.html

from dualkit.errors import DualkitError
from dualkit.files import DATA
from tools.site.downloads import Hosting, build_wheel
from tools.site.pages import gather
from tools.site.translator import export, shipped_pair


def build(site: Path, root: Path = DATA.parent, hosting: Hosting | None = None) -> None:
    """`site` is replaced only by a build that has no fault."""
    with tempfile.TemporaryDirectory() as folder:
        source = Path(folder, "source")
        built = Path(folder, "site")
        gather(root, source, hosting or Hosting())
        options = [
            "--quiet",
            "--fail-on-warning",
            "-c",
            str(Path(__file__).parent),
            "-d",
            f"{folder}/trees",
        ]
        done = subprocess.run(
            [sys.executable, "-m", "sphinx", *options, source, built],
            capture_output=True,
        )
        if done.returncode:
            raise DualkitError(done.stderr.decode().replace(f"{source}/", ""))
        shutil.copytree(source / "files", built / "files")
        build_wheel(built / "files")
        export(shipped_pair(), built / "_static" / "translator" / "exported.js")
        if broken := broken_links(built):
            raise DualkitError("\n".join(broken))
        shutil.rmtree(site, ignore_errors=True)
        shutil.copytree(built, site)


def pages_of(site: Path) -> list[Path]:
    return sorted(
        page
        for page in site.rglob("*.html")
        if "_static" not in page.relative_to(site).parts
    )


def broken_links(site: Path) -> list[str]:
    """Sphinx checks those of Markdown.

    This also sees those of plain HTML, and of the theme.
    """

    @cache
    def parsed(page: Path) -> lxml.html.HtmlElement:
        return lxml.html.fromstring(page.read_bytes())

    @cache
    def anchors(page: Path) -> set[str]:
        return {"", *parsed(page).xpath("//@id")}

    broken = []
    for page in pages_of(site := site.resolve()):
        for link in sorted(set(parsed(page).xpath("//@href | //@src"))):
            address = urlsplit(link)
            if address.scheme or address.netloc:
                continue
            target = (
                (page.parent / unquote(address.path)).resolve()
                if address.path
                else page
            )
            found = target.is_file() and target.is_relative_to(site)
            if not found or (
                target.suffix == ".html"
                and unquote(address.fragment) not in anchors(target)
            ):
                broken.append(
                    f"{page.relative_to(site)} links to {link}, which is not there."
                )
    return broken
