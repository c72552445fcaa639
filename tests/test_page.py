import shutil

import av
import pytest
from playwright.sync_api import expect, sync_playwright
from stories import UNRULY, running, sentences_of, unruly_copy, write_story
from support import frames_of

from signtok.subtitles.read import read_cues

CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser")
pytestmark = pytest.mark.skipif(not CHROMIUM, reason="Chromium is not on the PATH")
expect.set_options(timeout=60_000)
HAS_SKELETON = """() => {
    const canvas = document.getElementById("skeleton");
    return canvas.getContext("2d").getImageData(0, 0, canvas.width, canvas.height).data.some(Boolean);
}"""


@pytest.fixture(scope="module")
def address(video_model, tmp_path_factory):
    with running(unruly_copy(video_model, tmp_path_factory.mktemp("page") / "model", sure=False)) as address:
        yield address


@pytest.fixture(scope="module")
def browser(drawn_video, tmp_path_factory):
    """Its webcam shows a drawn clip, over and over."""
    webcam = tmp_path_factory.mktemp("webcam") / "webcam.y4m"
    with av.open(str(webcam), "w") as container:
        stream, frames = container.add_stream("rawvideo", 25), frames_of(drawn_video)
        stream.height, stream.width = frames[0].shape[:2]
        for frame in frames:
            container.mux(stream.encode(av.VideoFrame.from_ndarray(frame, "rgb24")))
    flags = [
        *("--disable-gpu", "--disable-quic", "--disable-background-networking", "--disable-component-update"),
        *("--use-fake-ui-for-media-stream", "--use-fake-device-for-media-stream"),
        f"--use-file-for-fake-video-capture={webcam}",
    ]
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=CHROMIUM, args=flags)


@pytest.fixture
def page(browser, address):
    """No test may cause a script error, an alert, or a request to another site."""
    page, faults, requests = browser.new_page(), [], []
    page.on("pageerror", lambda error: faults.append(error))
    page.on("dialog", lambda dialog: (faults.append(dialog.message), dialog.dismiss()))
    page.on("request", lambda request: requests.append(request.url))
    page.goto(address)
    expect(page.locator("#model")).to_have_text("model")
    yield page
    page.close()
    assert faults == []
    assert all(url.removeprefix("blob:").startswith(address) for url in requests)


def tab_to(page, selector):
    for _ in range(60):
        if page.locator(selector).first.evaluate("element => element === document.activeElement"):
            return
        page.keyboard.press("Tab")
    pytest.fail(f"The keyboard cannot reach {selector}")


def test_upload_correct_and_download_by_keyboard(page, drawn, tmp_path):
    videos, texts = zip(*sentences_of(drawn, 2), strict=True)
    write_story(tmp_path / "story.mp4", videos)
    first, second = (text.replace("the", UNRULY) for text in texts)
    page.on("filechooser", lambda chooser: chooser.set_files(tmp_path / "story.mp4"))
    tab_to(page, "#choose")
    page.keyboard.press("Enter")

    expect(page.locator("#subtitle")).to_have_text(f"[?] {first}")
    expect(page.locator("#words button")).to_have_text(first.split())
    assert page.evaluate(HAS_SKELETON)
    page.keyboard.press("Space")
    expect(page.locator("#words button")).to_have_text(second.split())
    expect(page.locator("#play")).to_have_text("Play")

    tab_to(page, "textarea")
    page.keyboard.press("ControlOrMeta+A")
    page.keyboard.type("<b>mine</b>")
    expect(page.locator("#subtitle")).to_have_text("<b>mine</b>")
    tab_to(page, "[data-format=vtt]")
    with page.expect_download() as download:
        page.keyboard.press("Enter")
    download.value.save_as(tmp_path / download.value.suggested_filename)
    assert [cue.text for cue in read_cues(tmp_path / "story.vtt")] == ["<b>mine</b>", f"[?] {second}"]


def test_the_webcam_is_recorded_translated_and_released(page):
    page.get_by_role("button", name="Use the webcam").click()
    page.get_by_role("button", name="Start recording").click()
    track = page.evaluate_handle("document.getElementById('preview').srcObject.getTracks()[0]")
    page.wait_for_timeout(1500)
    page.get_by_role("button", name="Stop and translate").click()
    expect(page.locator("#words button", has_text=UNRULY).first).to_be_visible()
    assert track.evaluate("track => [track.kind, track.readyState]") == ["video", "ended"]
    with page.expect_download() as download:
        page.get_by_role("button", name="Corpus rows").click()
    assert '"recording-' in download.value.path().read_text(encoding="utf-8")


def test_a_dropped_file_that_is_no_video_is_explained(page):
    page.evaluate("""() => {
        const dataTransfer = new DataTransfer();
        dataTransfer.items.add(new File(["text"], "<i>notes.txt"));
        dispatchEvent(new DragEvent("drop", { dataTransfer }));
    }""")
    expect(page.get_by_role("status")).to_contain_text("<i>notes.txt is not a readable video")
