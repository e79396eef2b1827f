"""The review page, in headless Chromium with no network."""

import json
import shutil

import numpy as np
import pytest
import soundfile

CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser") or shutil.which("google-chrome")
pytestmark = pytest.mark.skipif(not CHROMIUM, reason="Chromium is not installed")


@pytest.fixture(scope="module")
def browser():
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=CHROMIUM, timeout=180_000)


@pytest.fixture
def visit(browser):
    """Opens a page and waits until it is drawn. A script's error, or a request for any other file, fails the test."""
    context = browser.new_context(offline=True, viewport={"width": 1280, "height": 720})
    context.set_default_timeout(120_000)
    problems = []

    def open_page(path):
        page = context.new_page()
        page.on("pageerror", problems.append)
        page.on("console", lambda message: message.type == "error" and problems.append(message.text))
        page.on("request", lambda request: request.url == path.as_uri() or problems.append(request.url))
        page.goto(path.as_uri())
        page.wait_for_selector("body[data-drawn]")
        return page

    yield open_page
    context.close()
    assert not problems


@pytest.fixture(scope="module")
def review(neume, tune, faulty_labels, tmp_path_factory):
    path = tmp_path_factory.mktemp("review") / "tune.html"
    neume("labels", "review", tune, faulty_labels, "-o", path)
    return path


def saved(page):
    with page.expect_download() as download:
        page.click("#save")
    return download.value.path()


def test_only_accepted_corrections_are_saved_and_they_outlast_a_reload(visit, review, tune_labels, faulty_labels):
    page = visit(review)
    right, faulty = np.loadtxt(tune_labels), np.loadtxt(faulty_labels)
    assert page.locator("#list li span:nth-child(2)").all_inner_texts() == ["deviated", "octave", "unplayed"]
    assert np.array_equal(np.loadtxt(saved(page)), faulty)
    for key in "ara":
        page.keyboard.press(key)
    labels = np.loadtxt(saved(page))
    assert labels[3] == pytest.approx(right[3], abs=0.03)
    assert np.array_equal(np.delete(labels, 3, 0), np.delete(faulty, [3, -1], 0))
    page.reload()
    assert page.inner_text("#progress") == "3 of 3 decided"


def test_accepting_everything_gives_the_audits_labels(neume, visit, tune, faulty_labels, tmp_path):
    np.savetxt(tmp_path / "late.tsv", np.loadtxt(faulty_labels) + [0.5, 0.5, 0], fmt="%.6f", delimiter="\t")
    neume("labels", "audit", tune, tmp_path / "late.tsv", "-o", tmp_path)
    neume("labels", "review", tune, tmp_path / "late.tsv", "-o", tmp_path)
    page = visit(tmp_path / "tune.html")
    assert page.inner_text("#heading") == "Shift: the whole file"
    page.click("#accept-rest")
    assert np.allclose(np.loadtxt(saved(page)), np.loadtxt(tmp_path / "corrected.tsv"), atol=2e-6, rtol=0)


def test_a_title_stays_text(neume, visit, tune, tune_labels, tmp_path):
    title = '</script><b>"&amp;<!-- 歌 @DATA@'
    notes = np.loadtxt(tune_labels).tolist()
    (tmp_path / "labels.json").write_text(json.dumps({title: notes}))
    neume("labels", "review", tune, tmp_path / "labels.json", "-o", tmp_path / "page.html")
    page = visit(tmp_path / "page.html")
    assert page.inner_text("h1") == page.title() == title
    assert page.locator("b").count() == 0
    page.select_option("#format", "json")
    assert json.loads(saved(page).read_text()) == {title: notes}


def test_zooming_and_scrolling_redraw_the_roll(visit, review):
    page = visit(review)
    picture = "new Promise(done => requestAnimationFrame(() => done(document.getElementById('roll').toDataURL())))"
    whole = page.evaluate(picture)
    page.click("#zoom-in")
    zoomed = page.evaluate(picture)
    page.keyboard.press("ArrowRight")
    assert len({whole, zoomed, page.evaluate(picture)}) == 3
    page.keyboard.press("0")
    assert page.evaluate(picture) == whole


def test_the_notes_play_on_the_left_and_the_song_in_time_on_the_right(neume, visit, tune, tmp_path):
    (tmp_path / "one.tsv").write_text("1\t1.5\t69\n")
    neume("labels", "review", tune, tmp_path / "one.tsv", "--no-audit", "-o", tmp_path / "page.html")
    page = visit(tmp_path / "page.html")
    # The page plays into a context that renders to memory.
    page.evaluate("""() => {
        window.AudioContext = function ({ sampleRate }) {
            return Object.assign(window.tape = new OfflineAudioContext(2, 2 * sampleRate, sampleRate), { resume() {} });
        };
    }""")
    page.click("#play")
    page.wait_for_selector("#play:text('Pause')")
    render = "tape.startRendering().then(sound => JSON.stringify([0, 1].map(i => [...sound.getChannelData(i)])))"
    rate, lead = 22050, 1764
    left, right = np.array(json.loads(page.evaluate(render)))[:, lead:]
    assert np.flatnonzero(abs(left) > 0.01)[[0, -1]] / rate == pytest.approx([1, 1.5], abs=0.005)
    assert abs(np.fft.rfft(left, 2 * rate)).argmax() == 880
    assert np.corrcoef(right, soundfile.read(tune)[0][::2][: len(right)])[0, 1] > 0.98


def test_transcribe_writes_the_page_even_of_no_samples(neume, visit, tune, tmp_path):
    soundfile.write(tmp_path / "empty.wav", np.zeros(0), 44100)
    neume("transcribe", tune, tmp_path / "empty.wav", "--format", "html", "-o", tmp_path)
    assert visit(tmp_path / "empty.html").inner_text("#summary") == "0 notes"
    neume("transcribe", tune, "-o", tmp_path / "named.html")
    assert (tmp_path / "named.html").read_bytes() == (tmp_path / "tune.html").read_bytes()
    neume("transcribe", tune, "-o", tmp_path / "tune.tsv")
    page = visit(tmp_path / "tune.html")
    assert np.allclose(np.loadtxt(saved(page)), np.loadtxt(tmp_path / "tune.tsv"), atol=2e-6, rtol=0)
    assert any(page.evaluate("song.curve"))
