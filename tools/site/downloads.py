"""What a reader takes away: the wheel, and notebooks that install it."""

import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import urlsplit

import dualkit
from dualkit.course.teaching.notebook_files import read_notebook, write_notebook
from dualkit.course.teaching.stamping import COLAB, Stamp, apply_stamp, require_usable
from dualkit.errors import DualkitError
from dualkit.files import DATA

WHEEL = f"dualkit-{dualkit.__version__}-py3-none-any.whl"


@dataclass(frozen=True)
class Hosting:
    """Where the site will be, if that is known.

    Args:
        address: Of its front page. The notebooks then install the wheel from there.
        colab: "OWNER/NAME/blob/BRANCH", a place on GitHub that will hold those
            notebooks, since Colab opens none from another site.
    """

    address: str = ""
    colab: str = ""

    def __post_init__(self) -> None:
        if self.address and urlsplit(self.address).scheme not in ("http", "https"):
            raise DualkitError(
                f"The address {self.address!r} must start with https://."
            )
        if self.address:
            require_usable(self.stamp())

    def stamp(self) -> Stamp:
        return Stamp(f"{self.address.rstrip('/')}/files/{WHEEL}")

    def colab_link(self, notebook: Path) -> str:
        return f"{COLAB}/github/{self.colab}/{notebook.name}" if self.colab else ""


def write_download(notebook: Path, folder: Path, hosting: Hosting) -> None:
    """With no address, a notebook finds the wheel if that is saved beside it."""
    folder.mkdir(parents=True, exist_ok=True)
    if not hosting.address:
        (folder / notebook.name).write_bytes(notebook.read_bytes())
        return
    content = read_notebook(notebook)
    apply_stamp(content, hosting.stamp(), notebook.name)
    write_notebook(content, folder / notebook.name)


def build_wheel(folder: Path) -> None:
    command = [sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", folder]
    done = subprocess.run(list(map(str, command)), cwd=DATA.parent, capture_output=True)
    if done.returncode:
        raise DualkitError(f"The wheel could not be built:\n{done.stderr.decode()}")
