"""parity.html in a real browser, and the JUnit file."""

import shutil
from xml.etree import ElementTree

import pytest
import soundfile

from parity_tests.helpers import clip, edit_npz

LAYER = "masknet/dual_mdl/0/intra_mdl/mdl/layers/1/norm1/norm"
MARKUP = "<img src=x onerror=alert(1)> & \x1b[31m.wav"


@pytest.fixture
def page():
    if not (chromium := shutil.which("chromium")):
        pytest.skip("needs chromium on PATH")
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        page = playwright.chromium.launch(
            executable_path=chromium, args=["--disable-quic"]
        ).new_page()
        problems = []
        page.on("request", lambda r: r.url.startswith(("file:", "data:")) or problems.append(r.url))
        page.on("console", lambda message: problems.append(message.text))
        yield page
        assert not problems


@pytest.fixture
def failing(source, port, command, tmp_path):
    bad = edit_npz(
        port("sepformer") / "weights.npz",
        tmp_path / "bad.npz",
        lambda w: w[f"{LAYER}/gamma"].fill(1),
    )
    soundfile.write(tmp_path / MARKUP, clip(3000), 8000)
    flags = ["-o", tmp_path, "--junit", tmp_path / "junit.xml", "--audio", tmp_path / MARKUP]
    assert command("parity", source("sepformer"), bad, *flags)[0] == 1
    return tmp_path


def test_passing_report(page, port):
    page.goto((port("sepformer") / "parity.html").as_uri())
    assert page.inner_text("body").startswith("PASS")
    assert page.locator("#chart circle").count() > 30
    block = page.locator("#tree summary", has_text="dual_mdl/0")
    assert not block.is_visible()
    page.locator("#tree summary", has_text="masknet").click()
    assert block.is_visible()
    page.wait_for_timeout(500)
    assert (
        page.evaluate("[...document.querySelectorAll('audio')].map(a => a.duration > 4)")
        == [True] * 5
    )
    assert "port-weights parity" in page.inner_text("pre")
    page.set_viewport_size({"width": 400, "height": 800})
    assert page.evaluate("document.documentElement.scrollWidth") <= 400

    page.goto((port("ctc") / "parity.html").as_uri())
    theirs, ours = page.locator(".answer").all_inner_texts()
    assert theirs == ours != ""


def test_failing_report(page, failing):
    page.goto((failing / "parity.html").as_uri())
    assert page.inner_text("h1").startswith("FAIL: weights differ") and LAYER in page.inner_text(
        "#verdict"
    )
    assert page.locator("#tree .row", has_text="FAIL").is_visible()
    assert page.locator("#fault img").count() == 3
    assert page.evaluate("[...document.images].every(i => i.naturalWidth > 0)")
    assert "<img src=x onerror=alert(1)> &" in page.inner_text("body")


def test_junit(failing):
    suite = ElementTree.parse(failing / "junit.xml").getroot()
    failed = [case.get("name") for case in suite if len(case)]
    assert int(suite.get("failures")) == len(failed) < int(suite.get("tests")) == len(suite)
    assert failed[:2] == ["parity", LAYER] and failed[-1].startswith("<img src=x")
