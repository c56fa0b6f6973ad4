"""The report, in a real browser."""

import base64
import shutil

import numpy as np
import pandas as pd
import pytest
from playwright.sync_api import sync_playwright
from problems import blobs, kmeans

import senbiki as sb

HOSTILE = "<img src=x onerror=alert(1)></select></script>{{7*7}}$x_{$"
PHONE = {"width": 360, "height": 700}


@pytest.fixture(scope="module")
def browser():
    program = next(
        filter(None, map(shutil.which, ("chromium", "chromium-browser", "chrome"))), None
    )
    if program is None:
        pytest.skip("there is no Chromium on the PATH")
    with sync_playwright() as playwright:
        quiet = ["--disable-quic", "--disable-background-networking", "--disable-component-update"]
        yield playwright.chromium.launch(executable_path=program, args=quiet)


@pytest.fixture
def opened(browser, tmp_path):
    """Opens a result's report at a phone's width, and fails on any request, message or dialog."""
    page, events = browser.new_page(viewport=PHONE), []
    page.on(
        "request",
        lambda r: r.url.startswith("data:") or r.is_navigation_request() or events.append(r.url),
    )
    for kind in ("console", "pageerror", "dialog"):
        page.on(kind, lambda event: events.append(event))

    def open_report(result):
        page.goto(sb.report(result, tmp_path / "report.html").as_uri())
        return page

    yield open_report
    page.close()
    assert not events


@pytest.fixture
def frame(rng):
    X, _ = blobs(rng, [200, 150, 100], 3, 9)
    labels = [f"{HOSTILE}{k}" for k in kmeans(X, 5)]
    return pd.DataFrame(X, columns=["a", "温度" * 30, HOSTILE]).assign(
        g=labels, case=np.arange(450) // 3, won=np.arange(450) % 3 == 0
    )


VERBS = {
    "correlate": lambda t: sb.correlate("a", HOSTILE, data=t),
    "fit": lambda t: sb.fit("a", HOSTILE, data=t, loss="huber", seed=41),
    "fits": lambda t: sb.fit("a", HOSTILE, data=t, by="g", seed=41),
    "modes": lambda t: sb.modes(HOSTILE, data=t, seed=41),
    "split": lambda t: sb.split(t, "g", groups=list(t.g.unique()[:2]), ignore="case,won", seed=41),
    "audit": lambda t: sb.audit(t, "g", ignore="case", batch="won", seed=41),
    "compare": lambda t: sb.compare_criteria(t, ignore="case,won", most=2, seed=41),
    "learn": lambda t: sb.learn(["a", HOSTILE], "case", "won", data=t, seed=41),
}


@pytest.mark.parametrize("verb", VERBS)
def test_every_result_fits_a_phone_and_text_stays_text(opened, frame, verb):
    result = VERBS[verb](frame)
    page = opened(result)
    text = page.inner_text("body")
    assert page.inner_text("h1") == result.headline and HOSTILE in text
    assert f"senbiki {sb.__version__} and the random seed {41 * (verb != 'correlate')}" in text
    assert page.evaluate("document.documentElement.scrollWidth") <= PHONE["width"]
    assert page.locator("script").count() == 1
    widths = page.evaluate("[...document.images].map(picture => picture.naturalWidth)")
    assert widths and all(widths)
    for picture in page.locator("img").all():
        assert b"<img" not in base64.b64decode(picture.get_attribute("src").split(",")[1])


def test_choosing_a_boundary_shows_its_score(opened, frame):
    audit = VERBS["audit"](frame)
    page, drawn = opened(audit), set()
    for index, pair in enumerate(audit.weakest_first):
        page.select_option("select", index=index)
        shown = page.locator("figure:visible")
        assert shown.locator("figcaption").inner_text() == pair.account
        drawn.add(shown.locator("polygon").first.get_attribute("points"))
    assert len(drawn) == len(audit.pairs) >= 4


def test_the_methods_cite_what_was_used(opened, frame):
    page = opened(sb.fit("a", HOSTILE, data=frame, loss="huber", errors="sandwich"))
    cited = [item.split(" (")[0] for item in page.locator("li").all_inner_texts()]
    assert cited[:-1] == ["Huber", "MacKinnon & White"]


def test_the_command_line_writes_one_file(cli, tmp_path):
    assert cli("demo", "--report", "demo.html").status == 0
    assert [path.name for path in tmp_path.iterdir()] == ["demo.html"]
    assert (tmp_path / "demo.html").read_text("utf-8").count("<h1>") == 2
    with pytest.raises(sb.DataError, match=r"End it in \.html"):
        sb.report(sb.fit([0, 1, 2], [0, 1, 3]), "data.csv")
