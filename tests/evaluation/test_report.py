import base64

import cv2
import numpy as np
from bs4 import BeautifulSoup
from stories import UNRULY, sentences_of, unruly_copy
from support import write_table

import signtok
from signtok.core.records import Clip
from signtok.evaluation import breakdown
from signtok.evaluation.filmstrip import FRAMES, HEIGHT, filmstrip


def picture(data):
    return cv2.imdecode(np.frombuffer(data, np.uint8), cv2.IMREAD_COLOR)


def rows_under(page, heading):
    table = page.find("h2", string=heading).find_next("tbody")
    return {row.th.text: [next(cell.strings) for cell in row("td")] for row in table("tr")}


def test_the_report_scores_each_signer_and_shows_the_worst_clip(drawn, video_model, tmp_path, command):
    rows = [
        {"id": video.stem, "video": video, "text": text, "signer": "A"}
        for video, text in sentences_of(drawn, 3)
    ]
    rows[2] |= {"signer": "B", "text": "nothing like it"}
    corpus = write_table(tmp_path / "c.csv", rows)
    assert (
        command("evaluate", video_model, corpus, "--split", "train", "--report", tmp_path / "r.html")[0] == 0
    )

    page = BeautifulSoup((tmp_path / "r.html").read_bytes(), "html.parser")
    counts_and_exact = {name: (row[0], row[4]) for name, row in rows_under(page, "By signer").items()}
    assert counts_and_exact == {"A": ("2", "100.0"), "B": ("1", "0.0")}
    (worst,) = page("article")
    assert worst.h3.text.startswith("train-002")
    # The drawn frames are 256 by 224.
    assert picture(base64.b64decode(worst.img["src"].split(",")[1])).shape == (HEIGHT, FRAMES * 171, 3)


def test_any_text_stays_text(drawn_video, video_model, tmp_path):
    row = {"id": '"><script>', "video": drawn_video, "text": "<script>", "signer": "<script>"}
    model = signtok.load(unruly_copy(video_model, tmp_path / "model"))
    model.evaluate(write_table(tmp_path / "c.csv", [row]), "train", report=tmp_path / "r.html")
    page = BeautifulSoup((tmp_path / "r.html").read_bytes(), "html.parser")
    assert not page("script")
    assert UNRULY in page.article.text


def test_a_report_of_symbols_shows_them(toy_model, tmp_path, command):
    corpus = write_table(tmp_path / "c.csv", [{"gloss": "RAIN SUN FOG", "text": "hail"}])
    assert "is a web page" in command("evaluate", toy_model, corpus, "--report", corpus)[0]
    command("evaluate", toy_model, corpus, "--report", tmp_path / "r.html")
    page = (tmp_path / "r.html").read_text(encoding="utf-8")
    assert '<dt>Source</dt><dd dir="auto">RAIN SUN FOG</dd>' in page


def test_a_pose_is_shown_as_skeletons(drawn_video, tmp_path):
    signtok.track(drawn_video, tmp_path)
    strip = picture(filmstrip(Clip(id="pose", pose=tmp_path / "train-000.pose")))
    assert all(frame.max() > 128 for frame in np.split(strip, FRAMES, axis=1))


def test_lengths_fall_into_groups_of_like_size():
    results = [(Clip(id="", text="a " * length), None) for length in (2, 2, 3, 4, 5, 6, 9, 20)]
    sizes = {name: len(group) for name, group in breakdown.by_length(results).items()}
    assert sizes == {"2 words": 2, "3–4 words": 2, "5–6 words": 2, "9–20 words": 2}
