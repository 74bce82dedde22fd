import re
import shutil
import zipfile

import pytest
from playwright.sync_api import expect

from dualkit.course.teaching.notebook_files import lessons, read_notebook, tags
from dualkit.course.teaching.stamping import Stamp, stamp_lessons
from dualkit.errors import DualkitError
from dualkit.exercises import solution
from dualkit.files import CHECKOUT, NOTEBOOKS
from tools.browser import CHROMIUM
from tools.site.building import broken_links, build, pages_of
from tools.site.downloads import WHEEL, Hosting, write_download
from tools.site.figures import take_out_figures
from tools.site.lessons import for_the_web
from tools.site.pages import Pages
from tools.site.visiting import HOME, LAPTOP, PHONE, TYPESET, faults_of, reader

in_chromium = pytest.mark.skipif(not CHROMIUM, reason="no Chromium here")


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    build(folder := tmp_path_factory.mktemp("built") / "site")
    return folder


@pytest.fixture
def course(tmp_path):
    """A checkout of one lesson."""
    root = tmp_path / "course"
    for name in (
        "notebooks/01_duality.ipynb",
        "notebooks/solutions/01_duality.ipynb",
        "slides/01_duality.pdf",
    ):
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(CHECKOUT / name, root / name)
    (root / "data").mkdir()
    (root / "data" / "README.md").write_text("# Data\n")
    (root / "README.md").write_text("# A course\n\nOf one lesson.\n\n## Syllabus\n")
    return root


@pytest.mark.parametrize("lesson", lessons(), ids=lambda p: p.stem)
def test_each_exercise_is_followed_by_its_own_solution(lesson):
    cells = for_the_web(lesson)["cells"]
    exercises = [
        number for number, cell in enumerate(cells) if "exercise" in tags(cell)
    ]
    assert exercises
    for number in exercises:
        name = re.search(r"(?:def|class) (\w+)", cells[number]["source"])[1]
        assert cells[number + 1]["source"].startswith("<details><summary>Solution")
        assert solution(name).code in cells[number + 1]["source"]


@pytest.mark.parametrize("lesson", lessons(), ids=lambda p: p.stem)
def test_a_page_is_no_worksheet_and_its_figures_are_numbered(lesson):
    page = for_the_web(lesson)
    files = take_out_figures(page, lesson.stem)
    text = str(page)
    assert "Not attempted" not in text
    for cell in page["cells"]:
        assert "has not passed its check" not in str(cell.get("outputs"))
        if "yours" in tags(cell):
            assert cell["outputs"], "run `make notebooks`"
        else:
            assert "exercises.check_" not in cell["source"]
    numbers = re.findall(rf"<b>Figure {int(lesson.name[:2])}\.(\d+)\.</b> \w", text)
    assert numbers == [str(n + 1) for n in range(len(files))]
    assert all(png.startswith(b"\x89PNG") for png in files.values())


def test_only_the_shipped_pairs_explorer_becomes_the_translator():
    page = for_the_web(NOTEBOOKS / "04_attention.ipynb")
    sources = [cell["source"] for cell in page["cells"]]
    assert sum('class="try-it"' in source for source in sources) == 1
    assert any("attention_explorer(transformer" in source for source in sources)


def test_with_an_address_a_notebook_installs_the_sites_wheel(tmp_path):
    lesson = lessons()[0]
    hosting = Hosting("https://example.org/course/", "OWNER/NAME/blob/copies")
    write_download(lesson, tmp_path, hosting)
    install = read_notebook(tmp_path / lesson.name)["cells"][1]["source"]
    assert f'SOURCE = "https://example.org/course/files/{WHEEL}"' in install
    opening = for_the_web(lesson, hosting)["cells"][0]["source"]
    assert f'/github/OWNER/NAME/blob/copies/{lesson.name}">Open in Colab' in opening
    for address in ("example.org", "https://me:secret@example.org"):
        with pytest.raises(DualkitError):
            Hosting(address)


def test_only_a_stamped_lesson_has_a_colab_button_and_it_loads_no_badge(course):
    lesson = course / "notebooks" / "01_duality.ipynb"
    stamp_lessons(lesson.parent, Stamp())
    assert "Colab</a>" not in for_the_web(lesson)["cells"][0]["source"]
    stamp_lessons(lesson.parent, Stamp("https://github.com/OWNER/NAME", "v2"))
    opening = for_the_web(lesson)["cells"][0]["source"]
    assert (
        '/github/OWNER/NAME/blob/v2/notebooks/01_duality.ipynb">Open in Colab</a>'
        in opening
    )
    assert "badge" not in opening


def test_links_in_plain_html_are_checked(tmp_path):
    (site := tmp_path / "site").mkdir()
    (tmp_path / "outside.html").write_text("<p>Not published</p>")
    (site / "a b.html").write_text('<p id="there"></p>')
    good = ["a%20b.html#there", "a%20b.html?q=1", "#", "https://example.org/nothing"]
    bad = ["../outside.html", "a%20b.html#nowhere", "gone.pdf"]
    (site / "index.html").write_text(
        "".join(f'<a href="{link}">link</a>' for link in good + bad)
    )
    assert broken_links(site) == [
        f"index.html links to {link}, which is not there." for link in bad
    ]


@pytest.mark.slow
def test_a_broken_link_fails_the_build_and_leaves_the_last_site(course, tmp_path):
    (site := tmp_path / "site").mkdir()
    (site / "index.html").write_text("the last one")
    # Its link to the next lesson.
    with pytest.raises(DualkitError, match=r"01_duality.*02_encoder_decoder"):
        build(site, course)
    assert (site / "index.html").read_text() == "the last one"


@pytest.mark.slow
def test_the_site_has_every_page_and_the_real_notebooks(site):
    expected = [*lessons(), *CHECKOUT.glob("docs/*.md")]
    assert {
        site / one.relative_to(CHECKOUT).with_suffix(".html") for one in expected
    } <= set(pages_of(site))
    for lesson in lessons():
        assert (site / "files" / lesson.name).read_bytes() == (
            NOTEBOOKS / lesson.name
        ).read_bytes()
    page = (site / "notebooks" / "assignments" / "a1_translator.html").read_text(
        "utf-8"
    )
    assert "NotImplementedError" in page and "OneCycleLR" not in page
    packed = zipfile.ZipFile(site / "files" / WHEEL).namelist()
    assert "dualkit/_notebooks/01_duality.ipynb" in packed
    assert not [name for name in packed if "assignments/solutions" in name]


def written_answers():
    text = (NOTEBOOKS / "assignments" / "solutions" / "written_questions.md").read_text(
        "utf-8"
    )
    return re.findall(r"(?m)^\d+\. (.*)", text)


def test_each_written_question_has_an_answer_that_the_guide_does_not_give():
    guide = (CHECKOUT / "docs" / "teaching.md").read_text("utf-8")
    questions = guide.partition("## Written questions")[2].partition("\n## ")[0]
    assert (
        len(re.findall(r"(?m)^\d+\. ", questions))
        == len(written_answers())
        == len(lessons())
    )
    assert [answer for answer in written_answers() if answer in guide] == []


@pytest.mark.parametrize(
    "name",
    [
        "notebooks/assignments/solutions/written_questions.md",
        "notebooks/source/a1_translator.py",
    ],
)
def test_a_link_cannot_take_answers_into_the_site(name, tmp_path):
    (page := tmp_path / "README.md").write_text(f"[See here]({name})")
    with pytest.raises(DualkitError, match="has answers"):
        Pages(tmp_path, tmp_path / "source").relinked(page)


@pytest.mark.slow
def test_no_file_of_the_site_answers_a_written_question(site):
    def letters(text):  # so that neither curly quotes nor line breaks hide a copy
        return re.sub(r"[^a-z]+", "", text.lower())

    kinds = (".html", ".js", ".ipynb", ".md", ".txt")
    texts = [
        path.read_text("utf-8") for path in site.rglob("*") if path.suffix in kinds
    ]
    published = letters(" ".join(texts))
    assert letters("What experiment separates that cause from others?") in published
    assert [
        answer for answer in written_answers() if letters(answer) in published
    ] == []
    assert "written_questions" not in " ".join(path.name for path in site.rglob("*"))
    index = (site / "searchindex.js").read_text("utf-8")
    assert (
        "What a good answer has" not in index and "assignments/solutions" not in index
    )


@pytest.mark.slow
@in_chromium
def test_every_page_opens_without_a_fault(site):
    assert faults_of(site) == []


@pytest.mark.slow
@in_chromium
def test_a_reader_can_search_and_unfold(site):
    faults = []
    with reader(site, faults) as page:
        page.goto(f"{HOME}search.html?q=phonemes")
        page.locator("#search-results a[href*='01_duality']").first.click()
        folded = page.locator("details", has_text="for k, m in links")
        assert not folded.locator("pre").is_visible()
        folded.locator("summary").click()
        assert folded.locator("pre").is_visible()
    assert faults == []


@pytest.mark.slow
@in_chromium
def test_a_search_hit_and_a_reference_link_lead_to_their_place(site):
    with reader(site, []) as page:
        page.goto(f"{HOME}search.html?q=steganography")
        page.locator("#search-results a[href*='20_cyclegan']").first.click()
        expect(page.locator("#hidden-signals .hit")).to_be_in_viewport(timeout=60_000)

        page.goto(f"{HOME}docs/reference.html")
        page.get_by_role("link", name="dualkit.models.Beam(").click()
        expect(page.locator(":target")).to_be_in_viewport(timeout=60_000)
        assert "class Beam(" in page.locator(":target").inner_text()[:60]


@pytest.mark.slow
@in_chromium
def test_a_lesson_is_easy_to_use_on_a_laptop_and_on_a_phone(site):
    overflowing = (
        "parts => parts.filter(one => one.scrollWidth > one.clientWidth + 1).length"
    )
    with reader(site, []) as page:
        page.set_viewport_size(dict(zip(("width", "height"), LAPTOP)))
        page.goto(f"{HOME}notebooks/06_dual_game.html")
        page.evaluate(TYPESET)
        assert page.locator(".cell_input pre").evaluate_all(overflowing) == 0
        page.evaluate("document.oncopy = () => { window.copied = `${getSelection()}` }")
        page.locator("button.copy").first.click()
        assert "import torch" in page.evaluate("window.copied")

        page.set_viewport_size(dict(zip(("width", "height"), PHONE)))
        page.locator("a.enlarge").first.click()
        assert (
            page.locator("dialog.enlarged img").bounding_box()["width"] > 2 * PHONE[0]
        )
        page.locator("dialog.enlarged").click()
        page.locator("button.secondary-toggle:visible").first.click()
        page.locator("dialog[open] a", has_text="Summary").click()
        expect(page.locator("dialog[open]")).to_have_count(0)
        expect(page.locator("#summary h2")).to_be_in_viewport(timeout=60_000)

        page.goto(f"{HOME}overview.html")
        assert page.locator("#results table").bounding_box()["width"] < PHONE[0]


@in_chromium
@pytest.mark.slow
def test_a_visit_finds_what_is_wrong_with_a_page(tmp_path):
    (tmp_path / "index.html").write_text(
        '<main><article><img src="gone.png" alt="gone"><p '
        'style="width:500px">$x$</p></article></main>'
    )
    found = " ".join(faults_of(tmp_path))
    for fault in (
        "asked for",
        "has not rendered",
        "picture that is missing",
        "wider than 390",
    ):
        assert fault in found
