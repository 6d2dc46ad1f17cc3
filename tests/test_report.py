import csv
import shutil

import pytest

import semtorch
from semtorch.tasks import queries
from tests.corpora import QUICK, topic_frame

ATTACK = "<script>window.hacked=1</script> =SUM(A1) $style"


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    frame = topic_frame()
    frame["text"] = frame["text"].str.replace("mouse", f"mouse {ATTACK}")
    frame["title"] = "=SUM(A1) <img src=x onerror=window.hacked=1>"
    return semtorch.train(
        frame, period="5y", out=tmp_path_factory.mktemp("run"), top=10, report_words=["sea1", "absent"], **QUICK
    )


@pytest.fixture(scope="module")
def browser():
    if not (chromium := shutil.which("chromium") or shutil.which("google-chrome")):
        pytest.skip("Chromium is not on PATH")
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium)


@pytest.fixture
def visit(browser):
    """Opens a page, and fails the test if it logs an error or asks for anything else."""
    problems, page = [], browser.new_page()
    page.on("console", lambda message: problems.append(message.text))
    page.on("pageerror", problems.append)
    page.on("request", lambda request: request.is_navigation_request() or problems.append(request.url))

    def open_page(path, width=1280):
        page.set_viewport_size({"width": width, "height": 800})
        page.goto(path.as_uri())
        return page

    yield open_page
    page.close()
    assert problems == []


def listed(page):
    return page.locator("#table td button").all_inner_texts()


@pytest.mark.parametrize("width", [1280, 375])
def test_search_sort_and_open_a_word(run, visit, width):
    page, changes = visit(run.path / "report.html", width), run.changes()
    assert listed(page) == changes["word"].tolist()
    page.get_by_role("button", name="Uses").click()
    assert changes.set_index("word")["count"][listed(page)].is_monotonic_decreasing
    page.get_by_role("button", name="Word", exact=True).click()
    assert listed(page) == sorted(changes["word"])
    page.fill("#search", "MOU")
    assert listed(page) == ["mouse"]
    page.click("#table td button")
    assert "The change point is 2000-2004" in page.inner_text("#word")
    assert page.locator("#word mark").all_inner_texts() == ["mouse"] * 6
    assert page.locator("#word svg").count() == 3
    page.fill("#search", "sea1")
    page.press("#search", "Enter")
    assert (page.inner_text("#word h2"), page.locator("#word svg").count()) == ("sea1", 3)
    assert "'absent' is not in the vocabulary" in page.inner_text("header")
    assert "16 dimensions" in page.inner_text("#methods")
    assert page.evaluate("document.documentElement.scrollWidth") <= width


def test_markup_and_formulas_stay_text(run, visit, tmp_path):
    page = visit(run.path / "report.html")
    page.get_by_role("button", name="mouse").click()
    assert ATTACK in page.inner_text("#word") and "<img src=x" in page.inner_text("#word")
    assert page.evaluate("window.hacked") is None
    queries.concordance(run, "script").save(tmp_path)
    with (tmp_path / "concordance.csv").open(encoding="utf-8-sig") as file:
        cells = [cell.strip() for row in csv.reader(file) for cell in row]
    assert any(cell.startswith("'=SUM(A1)") for cell in cells) and not any(cell.startswith("=") for cell in cells)


def test_quotations_can_be_left_out(run, visit, tmp_path):
    run.report(tmp_path / "a.html", quotes=False)
    assert "SUM(A1)" not in (tmp_path / "a.html").read_text(encoding="utf-8")
    assert visit(tmp_path / "a.html").locator("blockquote").count() == 0


@pytest.mark.parametrize("settings", [{"periods": [1990, 2010]}, {"group": "author"}, {"period": "10y", "test": False}])
def test_every_kind_of_run_has_a_working_page(settings, visit, tmp_path):
    run = semtorch.train(topic_frame(), model="svd", out=tmp_path, **settings, **QUICK)
    page = visit(tmp_path / "report.html")
    assert page.locator("#corpus tbody tr").count() == len(run.periods)
    assert listed(page) == run.changes()["word"].tolist()


def test_vectors_from_elsewhere_have_a_page_without_texts(run, visit, tmp_path):
    for period in run.periods[::3]:
        run[period].save_word2vec_format(tmp_path / f"{period}.txt")
    semtorch.train(sorted(tmp_path.glob("*.txt")), model="vectors", out=tmp_path / "run")
    assert "no chance band" in visit(tmp_path / "run/report.html").inner_text("#word")
