import sys
import tempfile
import threading
from concurrent.futures import ThreadPoolExecutor, as_completed

import httpx
import pytest
from stories import running, sentences_of

from signtok.api import viewing
from signtok.web.desk import PLACES


@pytest.fixture(scope="module")
def scratch(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(tempfile, "tempdir", str(folder := tmp_path_factory.mktemp("uploads")))
        yield folder


@pytest.fixture(scope="module")
def client(video_model, scratch):
    with (
        running(video_model) as address,
        httpx.Client(base_url=address, timeout=120, trust_env=False) as client,
    ):
        yield client


def files_in(*folders):
    return [path for folder in folders for path in folder.rglob("*") if path.is_file()]


def test_an_upload_is_translated_and_leaves_nothing_behind(client, drawn, scratch, empty_store):
    ((video, text),) = sentences_of(drawn, 1)
    result = client.post("/api/translate?name=mine.mp4", content=video.read_bytes()).json()
    (segment,) = result["segments"]
    assert (segment["input"], segment["text"], segment["end"]) == ("mine.mp4", text, result["seconds"])
    assert [word["text"] for word in segment["words"]] == text.split()
    frames = result["skeleton"]["frames"]
    assert len(frames) == len(segment["words"][0]["weights"]) == round(25 * result["seconds"])
    assert all(0 < x < result["width"] and 0 < y < result["height"] for x, y in frames[5]["right_hand"])
    assert files_in(scratch, empty_store) == []


def test_a_bad_upload_is_named_and_deleted(client, scratch):
    response = client.post("/api/translate?name=notes.txt", content=b"no video")
    assert response.status_code == 422
    assert response.json()["error"].startswith("notes.txt is not a readable video")
    assert client.post("/api/translate", files={"video": b"form"}).status_code == 415
    assert files_in(scratch) == []


@pytest.mark.parametrize("announced", [True, False])
def test_a_large_upload_is_refused(client, scratch, announced):
    chunks = [bytes(100_001)] * 10
    response = client.post("/api/translate", content=b"".join(chunks) if announced else iter(chunks))
    assert (response.status_code, response.json()) == (
        413,
        {"error": "The upload is over the limit of 1 MB."},
    )
    assert files_in(scratch) == []


def test_a_long_upload_is_refused(client, drawn_video, monkeypatch):
    monkeypatch.setattr(viewing, "LONGEST_VIDEO", -1)
    assert "Use 'signtok translate'" in client.post("/api/translate", content=drawn_video.read_bytes()).text


@pytest.mark.parametrize(
    "headers",
    [
        {"Origin": "http://other.test"},
        {"Origin": "http://127.0.0.1:1"},
        {"Origin": "null"},
        {"Host": "other.test"},
        {"Sec-Fetch-Site": "cross-site", "Sec-Fetch-Mode": "navigate"},
    ],
)
def test_other_sites_are_refused(client, headers):
    assert client.post("/api/translate", content=b"", headers=headers).status_code == 403


def test_the_page_may_load_nothing_from_elsewhere(client):
    assert client.get("/").headers["content-security-policy"].startswith("default-src 'self';")
    assert client.get("/docs").status_code == 404


def test_twenty_at_once_each_get_their_own_result_or_busy(client, drawn, scratch, monkeypatch):
    go, view = threading.Event(), viewing.view
    monkeypatch.setattr(viewing, "view", lambda *arguments: go.wait(60) and view(*arguments))
    answers = []
    with ThreadPoolExecutor(20) as pool:
        sent = {
            pool.submit(client.post, "/api/translate", content=video.read_bytes()): text
            for video, text in sentences_of(drawn, 10) * 2
        }
        for future in as_completed(sent):
            answers.append((future.result(), sent[future]))
            if len(answers) == 20 - PLACES:
                go.set()
    assert [(one.status_code, one.json()) for one, _ in answers[:-PLACES]] == [(503, {"error": "busy"})] * 12
    assert all(one.json()["segments"][0]["text"] == text for one, text in answers[-PLACES:])
    assert files_in(scratch) == []


def test_a_bad_export_names_its_field(client):
    response = client.post("/api/export", json={"format": "srt", "video": "v", "lines": [{"start": "x"}]})
    assert (response.status_code, response.json()["error"][:14]) == (422, "lines.0.start:")


def test_serve_explains_what_stops_it(client, video_model, toy_model, command, monkeypatch):
    assert "Give another --port" in command("serve", video_model, "--port", client.base_url.port)[0]
    assert "the page takes videos" in command("serve", toy_model)[0]
    monkeypatch.setitem(sys.modules, "fastapi", None)
    assert "[web]" in command("serve", video_model)[0]
