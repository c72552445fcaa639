import csv
import mimetypes
import os
import re
import signal
import socket
import subprocess
import sys
import tempfile
import threading
from concurrent.futures import CancelledError, ThreadPoolExecutor, as_completed
from contextlib import contextmanager, suppress
from pathlib import Path

import httpx
import pytest
from stories import running, sentences_of, wait_until, write_story

import signtok
from signtok.web import viewing
from signtok.web.upload_queue import MAX_UPLOADS

# A server whose translations go on until they are told to stop.
ENDLESS_SERVER = """
import sys
from signtok import web
from signtok.web import viewing

def view(model, video, name, stop):
    print("Translating", file=sys.stderr, flush=True)
    stop.wait()

viewing.view, viewing.load_for_videos, viewing.warm_up = view, str, str
if sys.argv[1] == "named":
    from signtok.web import uploads
    uploads.ANONYMOUS_FILES = False
web.serve("model", port=0)
"""
has_signals = pytest.mark.skipif(sys.platform == "win32", reason="Windows has no such signals")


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
    """Also those that this process holds open, with or without a name."""
    paths = [path for folder in folders for path in folder.rglob("*") if path.is_file()]
    for link in Path("/proc/self/fd").glob("*"):
        with suppress(OSError):
            paths += [link.readlink() for folder in folders if link.readlink().is_relative_to(folder)]
    return paths


@pytest.fixture(params=["as here", "named"])
def either_system(request, monkeypatch):
    """On Windows and macOS an upload has a name."""
    if request.param == "named":
        monkeypatch.setattr("signtok.web.uploads.ANONYMOUS_FILES", False)


@contextmanager
def sending(port, body, length=None):
    """An upload whose sender leaves at the end of the block."""
    head = f"POST /api/translate HTTP/1.1\r\nHost: localhost\r\nContent-Length: {length or len(body)}\r\n\r\n"
    with socket.create_connection(("127.0.0.1", port)) as connection:
        connection.sendall(head.encode() + body)
        yield


@contextmanager
def busy_server(folder, system):
    """A process with one upload that is half there, and one that is being translated."""
    command, environment = (
        [sys.executable, "-c", ENDLESS_SERVER, system],
        os.environ | {"TMPDIR": str(folder)},
    )
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True, env=environment) as server:
        try:
            port = next(
                int(found[1]) for line in server.stderr if (found := re.search(r"http://\S+:(\d+)", line))
            )
            with sending(port, b"video" * 50_000, 500_000), sending(port, b"video"):
                assert "Translating\n" in server.stderr
                yield server, port
        finally:
            server.kill()


def uploads_in(folder):
    return [path for path in files_in(folder) if path.read_bytes().startswith(b"video")]


def refuses(port):
    with socket.socket() as connection:
        return connection.connect_ex(("127.0.0.1", port)) != 0


def exported(client, format, *lines):
    timed = [{"start": at, "end": at + 1, **line} for at, line in enumerate(lines)]
    return client.post("/api/export", json={"format": format, "video": "v.mp4", "lines": timed})


def test_an_upload_is_translated_and_leaves_nothing_behind(
    client, drawn, scratch, empty_store, either_system
):
    ((video, text),) = sentences_of(drawn, 1)
    result = client.post("/api/translate?name=mine.mp4", content=video.read_bytes()).json()
    (segment,) = result["segments"]
    assert (segment["input"], segment["text"], segment["end"]) == ("mine.mp4", text, result["seconds"])
    assert [word["text"] for word in segment["words"]] == text.split()
    frames = result["skeleton"]["frames"]
    assert len(frames) == len(segment["words"][0]["weights"]) == round(25 * result["seconds"])
    assert all(0 < x < result["width"] and 0 < y < result["height"] for x, y in frames[5]["right_hand"])
    assert files_in(scratch, empty_store) == []


def test_a_bad_upload_is_named_and_deleted(client, scratch, either_system):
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
    monkeypatch.setattr(viewing, "MAX_VIDEO_SECONDS", -1)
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
            if len(answers) == 20 - MAX_UPLOADS:
                go.set()
    assert [(one.status_code, one.json()) for one, _ in answers[:-MAX_UPLOADS]] == [
        (503, {"error": "busy"})
    ] * 12
    assert all(one.json()["segments"][0]["text"] == text for one, text in answers[-MAX_UPLOADS:])
    assert files_in(scratch) == []


def test_a_bad_export_names_its_field(client):
    response = client.post("/api/export", json={"format": "srt", "video": "v", "lines": [{"start": "x"}]})
    assert (response.status_code, response.json()["error"][:14]) == (422, "lines.0.start:")


@pytest.mark.parametrize(
    "guess",
    [
        {"text": "rain", "unsure": True},
        {"text": "[?] rain"},
        {"text": "ra[?]in"},
        {"text": "rain [ ? ]"},
        {"text": "\uff3b\uff1f\uff3d rain"},
        {"text": "[\u2060?\x00] rain"},
        {"text": "[No signer\nfound]"},
        {"text": " \u200b"},
    ],
)
def test_a_guess_is_no_corpus_row(client, guess):
    response = exported(client, "csv", guess, {"text": "[sun] or rain?"})
    assert list(csv.reader(response.text.splitlines()))[1:] == [["v.mp4", "1.0", "2.0", "[sun] or rain?"]]
    assert response.headers["signtok-left-out"] == "1"
    assert exported(client, "srt", guess, {"text": "sun"}).text.count("-->") == 2

    response = exported(client, "csv", guess, guess)
    assert (response.status_code, response.headers["signtok-left-out"]) == (422, "2")
    assert "Confirm or correct" in response.json()["error"]


def test_the_page_has_its_own_types_whatever_the_registry_says(client, monkeypatch):
    mimetypes.guess_type("page.js")  # This reads the system's table.
    for suffix in (".html", ".css", ".js"):
        monkeypatch.setitem(mimetypes.types_map, suffix, "text/plain")
    types = [
        client.get(path).headers["content-type"].split(";")[0] for path in ("/", "/page.css", "/page.js")
    ]
    assert types == ["text/html", "text/css", "text/javascript"]
    assert mimetypes.guess_type("page.js")[0] == "text/plain"


def test_an_abandoned_upload_stays_readable_until_its_job_has_stopped(
    client, scratch, monkeypatch, either_system
):
    began, read = threading.Event(), []

    def view(model, video, name, stop):
        began.set()
        stop.wait(30)
        client.get("/api/info")  # The abandoned request has ended by the time that this is answered.
        read.append((stop.is_set(), video.read_bytes()))

    monkeypatch.setattr(viewing, "view", view)
    with sending(client.base_url.port, b"video"):
        assert began.wait(30) and files_in(scratch)
    wait_until(lambda: not files_in(scratch))
    wait_until(lambda: read)
    assert read == [(True, b"video")]


def test_a_stopped_job_translates_no_further_sentence(video_model, drawn, tmp_path, monkeypatch):
    write_story(tmp_path / "story.mp4", [video for video, _ in sentences_of(drawn, 3)], holds=False)
    stop, translate, done = threading.Event(), signtok.Model.translate_tokens, []

    def translate_and_stop(*arguments):
        done.append(arguments)
        stop.set()
        return translate(*arguments)

    monkeypatch.setattr(signtok.Model, "translate_tokens", translate_and_stop)
    with pytest.raises(CancelledError):
        viewing.view(viewing.load_for_videos(video_model), tmp_path / "story.mp4", "story", stop)
    assert len(done) == 1


@has_signals
@pytest.mark.parametrize(
    ("system", "signals"),
    [
        ("as here", "SIGHUP"),
        pytest.param(
            "as here", "SIGKILL", marks=pytest.mark.skipif(sys.platform != "linux", reason="Linux only")
        ),
        ("named", "SIGHUP"),
        ("named", "SIGTERM"),
        ("named", "SIGINT SIGINT"),
    ],
)
def test_no_upload_outlasts_the_server(tmp_path, system, signals):
    with busy_server(tmp_path, system) as (server, port):
        for name in signals.split():
            server.send_signal(signal.Signals[name])
            wait_until(lambda: refuses(port))
        server.wait(30)
        assert "Exception in ASGI application" not in server.stderr.read()
    assert uploads_in(tmp_path) == []


@has_signals
def test_a_start_deletes_the_uploads_of_a_killed_server_but_not_of_a_running_one(
    video_model, tmp_path, monkeypatch
):
    def start_and_count():
        with running(video_model) as address:
            httpx.get(address, trust_env=False)
            return len(uploads_in(tmp_path))

    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    with busy_server(tmp_path, "named") as (server, _):
        wait_until(lambda: len(uploads_in(tmp_path)) == 2)
        assert start_and_count() == 2
        server.kill()
    assert len(uploads_in(tmp_path)) == 2
    assert start_and_count() == 0


def test_serve_explains_what_stops_it(client, video_model, toy_model, command, monkeypatch):
    assert "Give another --port" in command("serve", video_model, "--port", client.base_url.port)[0]
    assert "the page takes videos" in command("serve", toy_model)[0]
    monkeypatch.setitem(sys.modules, "fastapi", None)
    assert "[web]" in command("serve", video_model)[0]
