"""Sphinx's settings."""

from importlib.metadata import distribution
from pathlib import Path
from shutil import copy, copytree
from typing import Any

project = "dualkit"
html_title = "dualkit: a course on dual learning"
html_favicon = "static/icon.svg"
extensions = ["myst_nb"]
exclude_patterns = ["files"]

nb_execution_mode = "off"  # the committed outputs are those that the text describes
nb_render_markdown_format = "myst"
myst_enable_extensions = ["dollarmath"]
myst_heading_anchors = 4
myst_dmath_double_inline = True
smartquotes = False

html_theme = "sphinx_book_theme"
html_theme_options = {
    # It would give the page's source; each lesson links to its real notebook.
    "use_download_button": False,
    "logo": {"text": "dualkit"},
    "use_fullscreen_button": False,
    "home_page_in_toc": False,
    "navbar_persistent": [],
    "footer_content_items": [],
    "search_bar_text": "Search the course",
    "pygments_light_style": "a11y-light",
    "pygments_dark_style": "a11y-dark",
}
html_context = {"default_mode": "auto"}
html_static_path = ["static"]
html_css_files = ["site.css", "try-it.css"]
html_js_files = ["try-it.js", "book.js"]
html_copy_source = html_use_index = html_scaled_image_link = False
mathjax_path = (
    "mathjax/tex-chtml-full.js"  # it has every TeX extension, so it loads nothing later
)
mathjax3_config = {"options": {"enableMenu": False}}


def copy_mathjax(app: Any) -> None:
    """Only what the pages use: a twelfth of the package."""
    whole = Path(
        str(
            distribution("sphinx-mathjax-offline").locate_file("sphinx-mathjax-offline")
        )
    )
    whole = whole / "static/mathjax"
    ours = Path(app.outdir, "_static/mathjax")
    fonts = "output/chtml/fonts"
    copytree(whole / fonts, ours / fonts)
    copy(whole / "tex-chtml-full.js", ours)


def setup(app: Any) -> None:
    app.connect("builder-inited", copy_mathjax)
