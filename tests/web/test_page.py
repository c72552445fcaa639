import csv
import shutil
import threading

import av
import pytest
from playwright.sync_api import expect, sync_playwright
from samples import read_cues
from stories import UNRULY, running, sentences_of, unruly_copy, wait_until, write_story
from support import frames_of

from signtok.web import viewing

CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser")
pytestmark = pytest.mark.skipif(not CHROMIUM, reason="Chromium is not on the PATH")
expect.set_options(timeout=30_000)
HAS_SKELETON = """() => {
    const canvas = document.getElementById("skeleton");
    return canvas.getContext("2d").getImageData(0, 0, canvas.width, canvas.height).data.some(Boolean);
}"""
DROP = """name => {
    const dataTransfer = new DataTransfer();
    dataTransfer.items.add(new File([`video of ${name}`], name));
    dispatchEvent(new DragEvent("drop", { dataTransfer }));
}"""
# The number of records in the browser's storage, once the writes that have begun are done.
STORED = """async () => {
    const answer = (request) => new Promise((resolve) => (request.onsuccess = () => resolve(request.result)));
    const database = await answer(indexedDB.open("signtok"));
    const count = (name) => answer(database.transaction(name).objectStore(name).count());
    const counts = await Promise.all([...database.objectStoreNames].map(count));
    database.close();
    return counts.reduce((sum, one) => sum + one, 0);
}"""
PLACES = """() => [...document.querySelectorAll("#lines textarea, #lines .times")]
    .map((one) => one.getBoundingClientRect().top)"""
PHONE = {"width": 390, "height": 800}


class Translator:
    """Stands in for the model. Lines 1 and 3 are unsure, and line n has n + 1 words in its timeline."""

    def __init__(self):
        self.go, self.videos, self.stops = threading.Event(), [], []
        self.go.set()

    def __call__(self, model, video, name, stop):
        self.videos.append(video.read_bytes())
        self.stops.append(stop)
        wait_until(lambda: self.go.is_set() or stop.is_set())
        segments = [
            {
                "start": number,
                "end": number + 0.8,
                "text": f"{name[0]} {number}",
                "confidence": 0.5,
                "unsure": number in (1, 3),
                "doubt": "longer than the training clips",
                "alternatives": [
                    {"text": f"another way to say {number}{one}", "confidence": 0.1} for one in "ab"
                ],
                "words": [{"text": "word", "weights": [0, 1]}] * (number + 1),
            }
            for number in range(4)
        ]
        skeleton = {"fps": 25, "limbs": {}, "frames": [{}]}
        warning = f"2 people sign in {name}." if "two" in name else None
        size = {"seconds": 4, "width": 64, "height": 64}
        return size | {"segments": segments, "skeleton": skeleton, "warning": warning}


class Questions(list):
    """The dialogs that a page has opened, each of which gets the `answer`."""

    answer = False

    def take(self, dialog):
        self.append(dialog.message or dialog.type)
        dialog.accept() if self.answer else dialog.dismiss()

    def asked(self):
        messages, self[:] = self[:], []
        return messages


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
        stream.codec_context.height, stream.codec_context.width = frames[0].shape[:2]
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
def questions():
    """No test may cause a dialog that it does not look at."""
    yield (questions := Questions())
    assert questions == []


@pytest.fixture
def page(browser, address, questions):
    """No test may cause a script error, or a request to another site."""
    context, faults, requests = browser.new_context(), [], []
    context.on("weberror", lambda error: faults.append(error.error))
    context.on("dialog", questions.take)
    context.on("request", lambda request: requests.append(request.url))
    yield open_tab(context, address)
    context.close()
    assert faults == []
    assert all(url.removeprefix("blob:").startswith(address) for url in requests)


@pytest.fixture
def translator(monkeypatch):
    monkeypatch.setattr(viewing, "view", translator := Translator())
    yield translator
    translator.go.set()


@pytest.fixture
def fields(page, translator, drawn_video):
    """The lines of a.mp4, which the page shows."""
    page.set_input_files(
        "#file", {"name": "a.mp4", "mimeType": "video/mp4", "buffer": drawn_video.read_bytes()}
    )
    expect(page.locator("textarea")).to_have_count(4)
    return page.locator("textarea")


def open_tab(context, address):
    page = context.new_page()
    page.goto(address)
    expect(page.locator("#model")).to_have_text("model")
    return page


def button(page, name):
    return page.get_by_role("button", name=name)


def lines_of(page):
    return page.locator("textarea").evaluate_all(
        "fields => fields.map(field => (field.closest('.unsure') ? '? ' : '') + field.value)"
    )


def downloaded(page, name):
    with page.expect_download() as download:
        button(page, name).last.click()
    return download.value.path().read_bytes()


def reload(page):
    page.evaluate(STORED)
    page.reload()


def record(page, seconds=0.8):
    """Start to record, and wait until the webcam has shown so many seconds."""
    button(page, "Use the webcam").click()
    button(page, "Start recording").click()
    film(page, seconds)


def film(page, seconds):
    preview = page.locator("#preview")
    until = preview.evaluate("video => video.currentTime") + seconds
    wait_until(lambda: preview.evaluate("video => video.currentTime") > until)


def seconds_of(recording, folder):
    (folder / "recording").write_bytes(recording)
    return len(frames_of(folder / "recording")) / 25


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
    record(page, 1.5)
    track = page.evaluate_handle("document.getElementById('preview').srcObject.getTracks()[0]")
    page.get_by_role("button", name="Stop and translate").click()
    expect(page.locator("#words button", has_text=UNRULY).first).to_be_visible()
    assert track.evaluate("track => [track.kind, track.readyState]") == ["video", "ended"]
    button(page, "Confirm").first.click()
    assert b'"recording-' in downloaded(page, "Corpus rows")


def test_a_dropped_file_that_is_no_video_is_explained(page):
    page.evaluate(DROP, "<i>notes.txt")
    expect(page.get_by_role("status")).to_contain_text("<i>notes.txt is not a readable video")


@pytest.mark.parametrize("size", [{"width": 1200, "height": 900}, PHONE], ids=["desktop", "phone"])
def test_no_line_moves_under_the_pointer(page, fields, size):
    page.set_viewport_size(size)
    fields.nth(2).fill("mine")
    fields.nth(0).click()
    page.locator("#lines li").nth(1).evaluate("item => item.scrollIntoView({ block: 'center' })")
    places, box = page.evaluate(PLACES), fields.nth(2).bounding_box()
    page.mouse.dblclick(box["x"] + 20, box["y"] + 15)
    assert page.evaluate(PLACES) == places
    assert page.evaluate("String(getSelection())") == "mine"
    button(page, "Confirm").first.dblclick()
    assert page.evaluate(PLACES) == places
    assert lines_of(page) == ["a 0", "a 1", "mine", "? a 3"]


@pytest.mark.parametrize("by", ["keys", "buttons"])
def test_every_change_is_undone_and_redone_on_its_own_line(page, fields, by):
    states = [lines_of(page)]
    fields.nth(1).press("End")
    for change in [
        lambda: page.keyboard.type(" and more"),
        lambda: (page.keyboard.press("ControlOrMeta+A"), page.keyboard.type("over")),
        lambda: button(page, "another way to say 1b").click(),
        lambda: button(page, "Confirm").click(),
        lambda: fields.nth(0).fill(""),
    ]:
        change()
        states.append(lines_of(page))
    assert (states[0], states[-1]) == (
        ["a 0", "? a 1", "a 2", "? a 3"],
        ["", "another way to say 1b", "a 2", "a 3"],
    )

    fields.nth(2).click()
    for name, keys, wanted in [("Undo", "Z", states[-2::-1]), ("Redo", "Shift+Z", states[1:])]:
        for state in wanted:
            page.keyboard.press(f"ControlOrMeta+{keys}") if by == "keys" else button(page, name).click()
            assert lines_of(page) == state
        expect(button(page, name)).to_be_disabled()


def test_a_reload_keeps_the_video_the_corrections_and_their_history(page, fields, translator):
    fields.nth(1).fill("mine")
    reload(page)
    expect(fields).to_have_count(4)
    assert lines_of(page) == ["a 0", "mine", "a 2", "? a 3"]
    wait_until(lambda: page.locator("#video").evaluate("video => video.videoWidth"))
    button(page, "Undo").click()
    assert lines_of(page) == ["a 0", "? a 1", "a 2", "? a 3"]
    assert len(translator.videos) == 1


def test_discard_asks_and_then_leaves_nothing_in_the_browser(page, fields, questions):
    expect(page.get_by_text("This browser keeps the videos")).to_be_visible()
    fields.nth(0).fill("mine")
    button(page, "Discard").click()
    assert lines_of(page)[0] == "mine" and page.evaluate(STORED) > 0
    questions.answer = True
    button(page, "Discard").click()
    expect(page.locator("#welcome")).to_be_visible()
    assert ["your corrections" in one for one in questions.asked()] == [True, True]
    assert page.evaluate(STORED) == 0


@pytest.mark.parametrize("answer", [False, True])
def test_corrections_made_during_a_translation_are_asked_about_and_kept(
    page, fields, translator, questions, answer
):
    translator.go.clear()
    page.evaluate(DROP, "b.mp4")
    fields.nth(0).fill("mine")
    questions.answer = answer
    translator.go.set()
    wait_until(lambda: lines_of(page)[0] != "mine" or questions)
    (question,) = questions.asked()
    assert "your corrections" in question
    first, second = ("b 0", "mine") if answer else ("mine", "b 0")
    expect(fields.first).to_have_value(first)
    reload(page)
    expect(fields.first).to_have_value(first)
    button(page, "Open").click()
    expect(fields.first).to_have_value(second)


def test_only_what_was_downloaded_is_replaced_unasked(page, fields, questions):
    fields.nth(0).fill("mine")
    downloaded(page, "SRT")
    page.evaluate(DROP, "b.mp4")
    expect(fields.first).to_have_value("b 0")
    expect(page.locator("#stored-videos")).to_be_hidden()
    assert questions == []

    held = []
    page.route("**/api/export", lambda route: held.append(route))
    button(page, "SRT").click()
    fields.nth(0).fill("typed while the server answers")
    with page.expect_download():
        held[0].continue_()
    page.evaluate(DROP, "c.mp4")
    wait_until(lambda: lines_of(page)[0] == "c 0" or questions)
    assert len(questions.asked()) == 1


def test_cancel_stops_the_server_and_changes_no_line(page, fields, translator):
    fields.nth(0).fill("mine")
    translator.go.clear()
    page.evaluate(DROP, "b.mp4")
    wait_until(lambda: len(translator.stops) == 2)
    button(page, "Cancel translation").click()
    assert translator.stops[1].wait(10)
    expect(page.get_by_role("status")).to_have_text("The translation was cancelled.")
    assert lines_of(page)[0] == "mine"


def test_a_recording_outlasts_a_stopped_server_a_cancel_and_a_reload(page, translator, questions, tmp_path):
    record(page)
    page.context.set_offline(True)
    button(page, "Stop and translate").click()
    expect(page.get_by_role("status")).to_contain_text("does not answer")
    expect(button(page, "Save recording")).to_be_visible()
    page.context.set_offline(False)
    translator.go.clear()
    button(page, "Translate again").click()
    wait_until(lambda: translator.videos)
    button(page, "Cancel translation").click()
    reload(page)
    translator.go.set()
    button(page, "Translate again").click()
    expect(page.locator("textarea").first).to_have_value("r 0")
    reload(page)

    downloaded(page, "Corpus rows")
    page.evaluate(DROP, "b.mp4")
    expect(button(page, "Open")).to_be_visible()
    (question,) = questions.asked()
    assert "not downloaded the recording." in question
    recording = downloaded(page, "Recording")
    assert translator.videos[:2] == [recording, recording] and seconds_of(recording, tmp_path) > 0.4


def test_a_tab_that_closes_while_it_records_leaves_a_video_to_translate(page, address):
    record(page, 2)
    page.close()
    page = open_tab(page.context, address)
    button(page, "Translate again").click()
    expect(page.locator("#words button", has_text=UNRULY).first).to_be_visible()
    assert float(page.locator("#seek").get_attribute("max")) > 1


def test_a_second_press_neither_stops_a_recording_nor_drops_it(page, translator):
    button(page, "Use the webcam").click()
    button(page, "Start recording").dblclick()
    expect(page.locator("#camera")).to_have_text("Stop and translate")
    film(page, 0.8)
    page.keyboard.press("Enter")
    page.keyboard.press("Enter")
    expect(page.locator("textarea").first).to_have_value("r 0")
    expect(page.locator("#webcam")).to_be_hidden()
    assert translator.videos == [downloaded(page, "Recording")]


def test_a_recording_goes_on_through_a_drop_and_outlasts_cancel(page, translator, questions, tmp_path):
    record(page, 0.3)
    page.evaluate(DROP, "b.mp4")
    expect(page.get_by_role("status")).to_contain_text("b.mp4 is translated")
    page.evaluate("location.reload()")
    film(page, 1)
    assert questions.asked() == ["beforeunload"]
    button(page, "Cancel").click()
    assert seconds_of(downloaded(page, "Save recording"), tmp_path) > 0.8
    button(page, "Open").click()
    assert lines_of(page)[0] == "b 0"


def test_two_tabs_keep_their_own_work(page, fields, address):
    fields.nth(0).fill("first tab")
    other = open_tab(page.context, address)
    expect(other.get_by_text("Another tab of this page holds 1 video")).to_be_visible()
    other.evaluate(DROP, "b.mp4")
    other.locator("textarea").first.fill("second tab")
    reload(page)
    expect(fields.first).to_have_value("first tab")
    other.close()
    reload(page)
    button(page, "Open").wait_for()
    texts = {lines_of(page)[0]}
    button(page, "Open").click()
    assert texts | {lines_of(page)[0]} == {"first tab", "second tab"}


@pytest.mark.parametrize("storage", ["off", "full"])
def test_without_storage_the_page_says_so_and_asks_before_a_reload(
    page, address, translator, questions, storage
):
    if storage == "off":
        page.add_init_script("indexedDB.open = () => { throw new DOMException('No', 'SecurityError'); }")
        page.reload()
        expect(page.locator("#model")).to_have_text("model")
    else:
        session = page.context.new_cdp_session(page)
        session.send("Storage.overrideQuotaForOrigin", {"origin": address, "quotaSize": 1})
    page.evaluate(DROP, "a.mp4")
    page.locator("textarea").first.click()
    page.keyboard.type("mine")
    expect(page.get_by_role("alert")).to_contain_text("a reload may lose your work")
    expect(page.get_by_text("This browser keeps the videos")).to_be_hidden()
    page.evaluate("location.reload()")
    wait_until(lambda: "mine" in lines_of(page)[0] and questions)
    assert questions.asked() == ["beforeunload"]


def test_corrections_can_be_downloaded_while_the_server_is_down(page, fields):
    fields.nth(0).fill(" <b>one</b>\n\n--> &amp; two")
    by_the_server = downloaded(page, "VTT")
    page.context.set_offline(True)
    button(page, "ELAN").click()
    expect(page.get_by_role("status")).to_contain_text("VTT can be downloaded without it")
    assert downloaded(page, "VTT") == by_the_server


def test_corpus_rows_hold_no_guess_and_the_page_counts_what_it_left_out(page, fields, questions):
    def texts():
        table = downloaded(page, "Corpus rows").decode("utf-8-sig")
        return [row["text"] for row in csv.DictReader(table.splitlines())]

    status = page.get_by_role("status")
    assert texts() == ["a 0", "a 2"]
    expect(status).to_contain_text("2 unsure lines were left out. To include them, press Confirm")
    fields.nth(0).fill("perhaps [?]")
    fields.nth(2).fill("")
    button(page, "Corpus rows").click()
    expect(status).to_contain_text("Nothing was downloaded. 2 unsure lines")
    button(page, "Confirm").first.click()
    assert texts() == ["a 1"]
    expect(status).to_contain_text("1 marked line was left out. To include it, delete [?]")
    button(page, "Discard").click()
    assert len(questions.asked()) == 1  # The marked line is in no file yet.


def test_the_page_says_when_several_people_sign(page, fields):
    expect(page.locator("#result-warning")).to_be_hidden()
    page.evaluate(DROP, "<b>two.mp4")
    expect(page.locator("#result-warning")).to_have_text("2 people sign in <b>two.mp4.")
