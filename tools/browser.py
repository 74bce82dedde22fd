"""Takes the lessons in Chromium, as a student would.

Usage: `python -m tools.browser [NUMBER ...]`

It runs every cell in JupyterLab's dark theme and works every control. Then it presses
Stop, restarts, and reopens the saved lesson. Pictures of all this go to build/browser.
With --record, which needs an idle machine, it leaves out the pictures and the mishaps,
and the times go to data/results/lessons.json.
"""

import argparse
import os
import re
import shutil
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from statistics import median

from playwright.sync_api import (
    Browser,
    FilePayload,
    Locator,
    Page,
    Route,
    expect,
    sync_playwright,
)

from dualkit.evaluation.records import Run
from dualkit.files import DATA
from dualkit.models import load_pair
from dualkit.pictures import draw
from dualkit.pictures.files import as_png
from dualkit.speech import speak
from dualkit.speech.clips import as_wav
from tools import browser_mishaps as mishaps
from tools.browser_mishaps import ERRORS, PATIENCE, choose, wait_for_cells
from tools.build_notebooks import choose_sources
from tools.fetch import fetch_for_quick_scale
from tools.lab_server import Lab, running_lab
from tools.lesson_records import record_lesson

NAMES = ("chromium", "chromium-browser", "google-chrome")
CHROMIUM = os.environ.get("CHROMIUM") or next(
    filter(None, map(shutil.which, NAMES)), None
)
SENTENCES = ("the woman buys a <b>red</b> $x^$ hat", "the dog sees the small girl")
TYPED = {  # into the boxes that have these labels
    "digits": ("2 7", "Nine, one, 5"),
    "caption": ("Red heart", "man_cook: medium dark skin tone"),
    "answer": ("a lighthouse",),
    "name": ("Le <b>Café</b> $x^$", "Plum"),
    "cuisine": ("Thai",),
    "near": ("the old mill",),
    "emoji": ("Red Apple", "🐙"),
}
PASSAGE = (
    "A <b>ferry</b> costs $x^$ and $4. It sails past a lighthouse at noon. "
    "The pier was built in 1911."
)
CONTROLS = ".widget-box:not(.widget-vbox) > :not(.widget-box, .widget-label)"
PROSE = """cells => cells.map(cell => {
  const copy = cell.cloneNode(true);
  copy.querySelectorAll('code, mjx-container').forEach(part => part.remove());
  return copy.textContent;
})"""
# The contrast of an element's text on the first background behind it, as WCAG defines
# it.
CONTRAST = """element => {
  const parts = colour => colour.match(/[\\d.]+/g).map(Number);
  let behind = element;
  while (parts(getComputedStyle(behind).backgroundColor)[3] === 0)
    behind = behind.parentElement;
  const light = colour => parts(colour).slice(0, 3).map(c => c / 255)
    .map(c => c <= 0.03928 ? c / 12.92 : ((c + 0.055) / 1.055) ** 2.4)
    .reduce((sum, c, n) => sum + c * [0.2126, 0.7152, 0.0722][n], 0.05);
  const a = light(getComputedStyle(element).color);
  const b = light(getComputedStyle(behind).backgroundColor);
  return Math.max(a / b, b / a);
}"""


@dataclass
class Visit:
    seconds: float = 0.0  # to run all the cells
    # Seconds from a control's change to the new picture.
    answers: list[float] = field(default_factory=list)
    formulas: int = 0
    mishaps: list[str] = field(default_factory=list)  # those that were tried
    faults: list[str] = field(default_factory=list)


@contextmanager
def chromium() -> Iterator[Browser]:
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(
            executable_path=CHROMIUM, args=["--no-proxy-server"]
        )
        yield browser
        browser.close()


def run_all(page: Page) -> float:
    expect(page.locator("#jp-main-statusbar")).to_contain_text("Idle", timeout=PATIENCE)
    choose(page, "Edit", "Clear Outputs of All Cells")
    choose(page, "Run", "Run All Cells")
    started = time.perf_counter()
    prompts = page.locator(".jp-CodeCell .jp-InputPrompt")
    expect(prompts.filter(has_text="*").first).to_be_attached(timeout=PATIENCE)
    wait_for_cells(page)
    return time.perf_counter() - started


def _upload(label: str) -> bytes:
    if "clip" in label:
        return as_wav(speak(load_pair("spoken-digits"), ["9 0 2"], "nicolas")[0])
    if "picture" in label:
        return as_png(draw(load_pair("emoji"), ["victory hand: dark skin tone"])[0], 3)
    return PASSAGE.encode("utf-16")


def _other_file(label: str) -> bytes:
    """For the box beside the upload button with this label."""
    if "clip" in label:
        return as_wav(speak(load_pair("spoken-digits"), ["7 5"], "theo")[0])
    if "picture" in label:
        return as_png(draw(load_pair("emoji"), ["thumbs up: light skin tone"])[0], 5)
    return (
        "Buy oat milk\nRing the dentist about Tuesday\nThe café shuts at six".encode()
    )


def _moves(control: Locator, scratch: Path) -> Iterator[Callable[[], object]]:
    """Ways to change a control, in turn. Each is made ready before its clock starts."""
    if "widget-upload" in (control.get_attribute("class") or ""):
        with control.page.expect_file_chooser() as chooser:
            control.click()
        content = _upload(control.inner_text())
        file: FilePayload = {
            "name": "<b>$x^$",
            "mimeType": "application/octet-stream",
            "buffer": content,
        }
        yield partial(chooser.value.set_files, file)
    elif "its path" in control.inner_text():
        button = control.locator("xpath=preceding-sibling::*[1]")
        (path := scratch / "my file").write_bytes(_other_file(button.inner_text()))
        control.locator("input").fill(str(path))
        yield partial(control.locator("input").press, "Enter")
    elif (area := control.locator("textarea")).count():
        area.press("ControlOrMeta+End")
        area.page.keyboard.insert_text(f" {PASSAGE}")
        yield area.blur
    elif (box := control.locator("input[type=text]")).count():
        for sentence in TYPED.get(control.inner_text().strip(), SENTENCES):
            box.press("ControlOrMeta+a")
            box.page.keyboard.insert_text(sentence)
            yield partial(box.press, "Enter")
    elif (handle := control.locator(".noUi-handle")).count():
        for _ in range(2):
            now, least = (
                float(handle.get_attribute(f"aria-value{end}") or 0)
                for end in ("now", "min")
            )
            yield partial(handle.press, "ArrowLeft" if now > least else "ArrowRight")
    elif (menu := control.locator("select")).count():
        size = menu.locator("option").count()
        now = menu.evaluate("menu => menu.selectedIndex")
        for step in range(1, min(size, 3)):
            index = (now + step) % size
            # None is given yet.
            if menu.locator("option").nth(index).inner_text().split() != [
                "your",
                "file",
            ]:
                yield partial(menu.select_option, index=index)
    else:
        raise NotImplementedError(
            f"Teach _moves this control: {control.get_attribute('class')}"
        )


def _operate(widget: Locator, visit: Visit, scratch: Path) -> None:
    view = widget.locator(".widget-html-content")
    expect(view.locator("img")).to_be_visible(timeout=PATIENCE)
    widget.scroll_into_view_if_needed()
    # As a reader would, while the page draws what has come into sight.
    widget.page.wait_for_timeout(1500)
    for control in widget.locator(CONTROLS).all():
        name = control.inner_text().partition("\n")[0]
        for part in control.locator(
            "label, input, select, textarea, .widget-readout"
        ).all():
            if (contrast := part.evaluate(CONTRAST)) < 4.5:
                visit.faults.append(
                    f"The control {name!r} has a contrast of only {contrast:.1f}."
                )
        for move in _moves(control, scratch):
            before = view.inner_html()
            started = time.perf_counter()
            move()
            changed = "([view, before]) => view.innerHTML != before"
            try:
                widget.page.wait_for_function(
                    changed, arg=[view.element_handle(), before], timeout=PATIENCE / 3
                )
            except Exception:
                visit.faults.append(f"The control {name!r} changes nothing.")
                break
            visit.answers.append(time.perf_counter() - started)
            if (
                not view.locator("img").count()
                or view.locator("b, mjx-container").count()
            ):
                visit.faults.append(
                    f"After the control {name!r}, the widget shows: {view.inner_text()}"
                )


def _inspect(page: Page, visit: Visit) -> None:
    errors = page.locator(f"{ERRORS}, .jp-Dialog")
    visit.faults += [f"It shows: {text}" for text in errors.all_inner_texts()]
    wrong = page.locator(
        "mjx-merror, mjx-container [mathcolor=red], mjx-container [style*='color: red']"
    )
    visit.faults += [
        f"A formula has the error: {text}" for text in wrong.all_text_contents()
    ]
    for text in page.locator(".jp-MarkdownCell .jp-RenderedMarkdown").evaluate_all(
        PROSE
    ):
        if left := re.search(r".{0,30}(\$|\\[a-z]{2}|\*\*).{0,30}", text):
            visit.faults.append(f"This is not rendered: {left[0]}")
    if not all(
        page.locator("audio").evaluate_all(
            "players => players.map(one => one.duration > 0)"
        )
    ):
        visit.faults.append("A player has no sound that the browser can play.")
    visit.formulas = page.locator(".jp-MarkdownCell mjx-container").count()


def _photograph(page: Page, folder: Path) -> None:
    page.set_viewport_size({"width": 1280, "height": 2400})
    notebook = page.locator(".jp-WindowedPanel-outer")
    for number, top in enumerate(
        range(0, notebook.evaluate("it => it.scrollHeight"), 2200)
    ):
        notebook.evaluate("(it, top) => it.scrollTop = top", top)
        notebook.screenshot(path=folder / f"page-{number:02}.png")


def _upset(
    page: Page, lab: Lab, name: str, pictures: Path | None, visit: Visit
) -> None:
    page.set_viewport_size({"width": 1280, "height": 900})
    saved = mishaps.save_a_copy(page, lab, name)
    tried = {
        "restart": mishaps.restart(page, pictures),
        "reopen": mishaps.reopen(page, lab, saved, pictures),
    }
    if mishaps.trains(page):
        tried = {"interrupt": mishaps.interrupt(page, lab, pictures), **tried}
    for mishap, faults in tried.items():
        visit.faults += faults
        visit.mishaps.append(mishap)


def take_lesson(
    browser: Browser,
    lab: Lab,
    name: str,
    pictures: Path | None = None,
    upset: bool = True,
) -> Visit:
    visit = Visit()
    page = browser.new_page(viewport={"width": 1280, "height": 900})

    def refuse(route: Route) -> None:
        visit.faults.append(f"The page asked for {route.request.url}")
        route.abort()

    page.route(re.compile(f"^(?!{re.escape(lab.url)}/)"), refuse)
    page.set_default_timeout(PATIENCE)
    page.goto(f"{lab.url}/lab/workspaces/{name}/tree/{name}.ipynb?token={lab.token}")
    expect(page.locator("body")).to_have_attribute(
        "data-jp-theme-light", "false", timeout=PATIENCE
    )
    visit.seconds = run_all(page)
    widgets = page.locator(".jp-OutputArea-output .widget-vbox")
    cells = page.locator(".jp-CodeCell .jp-InputArea-editor", has_text="_explorer(")
    whole = not page.locator(ERRORS).count()
    if whole:
        expect(widgets).to_have_count(cells.count(), timeout=PATIENCE)
    for number, widget in enumerate(widgets.all()):
        _operate(widget, visit, lab.home)
        if pictures:
            widget.screenshot(path=pictures / f"widget-{number}.png")
    _inspect(page, visit)
    if pictures:
        _photograph(page, pictures)
    if whole and upset:
        _upset(page, lab, name, pictures, visit)
    page.close()
    lab.end_kernels()
    visit.faults += [
        f"The server or the kernel asked for {host}" for host in lab.hosts_asked_for()
    ]
    return visit


def report(name: str, visit: Visit) -> None:
    answers = " ".join(f"{seconds:.2f}" for seconds in visit.answers)
    print(
        f"{name}: {visit.seconds:.0f} s; widgets: {answers}",
        *visit.faults,
        sep="\n  ",
        flush=True,
    )


def record_times(name: str, visit: Visit, browser: Browser) -> None:
    metrics = {
        "moves": len(visit.answers),
        "median answer": median(visit.answers),
        "slowest answer": max(visit.answers),
    }
    run = Run(name, "", "", 0, visit.seconds, metrics)
    record_lesson(
        "lessons", "make browser RECORD=1", {"Chromium": browser.version}, run
    )


def main() -> None:
    parser = argparse.ArgumentParser("python -m tools.browser", description=__doc__)
    parser.add_argument("lessons", nargs="*", help="their numbers; by default all")
    parser.add_argument("--record", action="store_true", help="record the times")
    options = parser.parse_args()
    names = [source.stem for source in choose_sources(options.lessons)]
    if not CHROMIUM:
        sys.exit(
            "Chromium is not on the PATH. "
            "Install it, or give its program in the variable CHROMIUM."
        )
    fetch_for_quick_scale()  # the lessons will have no network

    faults = 0
    variables = {
        "DUALKIT_SCALE": "quick",
        "DUALKIT_DEVICE": "cpu",
        "DUALKIT_STRICT": "1",
    }
    with (
        tempfile.TemporaryDirectory() as home,
        running_lab(Path(home), variables) as lab,
        chromium() as browser,
    ):
        for name in names:
            if options.record:
                visit = take_lesson(browser, lab, name, upset=False)
            else:
                pictures = DATA.parent / "build" / "browser" / name
                shutil.rmtree(pictures, ignore_errors=True)
                visit = take_lesson(browser, lab, name, pictures)
            report(name, visit)
            faults += len(visit.faults)
            if options.record and not visit.faults:
                record_times(name, visit, browser)
    if faults:
        sys.exit(f"There are {faults} faults.")


if __name__ == "__main__":
    main()
