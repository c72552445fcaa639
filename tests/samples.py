"""Small files in the formats of other programs."""

import gzip
import json
import pickle
from xml.sax.saxutils import escape

import cv2
import numpy as np
import openpyxl
from support import numbered_frames

from signtok.core.problems import Problems
from signtok.subtitles.read import numbered_cues

SRT = "1\n00:00:00,100 --> 00:00:00,400\nGrüße,\n<i>Welt</i>\n\n2\n00:00:00,500 --> 00:00:01,000\n42\n"
VTT = (
    "WEBVTT - a title\n\nSTYLE\n::cue { color: red }\n\nfirst\n00:00.100 --> 00:00.400 align:start\n"
    "<v Ana>Grüße,\n<00:00.200><c.loud>Welt</c>\n\n"
    "NOTE not\na sentence\n\nsecond\n00:00:00.500 --> 00:00:01.000\n42\n"
)
CUES = [(0.1, 0.4, "Grüße, Welt"), (0.5, 1.0, "42")]


def write(path, content):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content.encode() if isinstance(content, str) else content)
    return path


def elan(tiers, links=(), origin=0):
    """A tier holds cues, or (number of the parent annotation, text) pairs."""
    slots, body, number = [], "", 0
    for name, annotations in tiers.items():
        body += f'<TIER TIER_ID="{name}" PARTICIPANT="ana">'
        for *times, text in annotations:
            number += 1
            if len(times) == 2:
                tag, place = "ALIGNABLE", f'TIME_SLOT_REF1="t{len(slots)}" TIME_SLOT_REF2="t{len(slots) + 1}"'
                slots += ["" if time is None else f'TIME_VALUE="{round(1000 * time)}"' for time in times]
            else:
                tag, place = "REF", f'ANNOTATION_REF="a{times[0]}"'
            body += f'<ANNOTATION><{tag}_ANNOTATION ANNOTATION_ID="a{number}" {place}>'
            body += f"<ANNOTATION_VALUE>{escape(text)}</ANNOTATION_VALUE></{tag}_ANNOTATION></ANNOTATION>"
        body += "</TIER>"
    header = "".join(f'<MEDIA_DESCRIPTOR MEDIA_URL="{link}" TIME_ORIGIN="{origin}"/>' for link in links)
    order = "".join(f'<TIME_SLOT TIME_SLOT_ID="t{at}" {value}/>' for at, value in enumerate(slots))
    parts = f"<HEADER>{header}</HEADER><TIME_ORDER>{order}</TIME_ORDER>{body}"
    return f"<ANNOTATION_DOCUMENT>{parts}</ANNOTATION_DOCUMENT>"


def read_cues(path, tier=None):
    cues = numbered_cues(path, tier, None, problems := Problems())
    problems.report()
    return list(cues.values())


def write_pickle(path, value, protocol=4, packed=True):
    content = pickle.dumps(value, protocol)
    return write(path, gzip.compress(content, 1) if packed else content)


def write_frames(folder, count=3, name="images{:04}.png"):
    folder.mkdir(parents=True)
    for number, image in enumerate(numbered_frames(count)):
        cv2.imwrite(str(folder / name.format(number + 1)), image)
    return folder


def write_workbook(path, prepare=lambda book: None, **sheets):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for title, rows in sheets.items():
        sheet = book.create_sheet(title)
        for row in rows:
            sheet.append(row)
    prepare(book)
    book.save(path)
    return path


def points(count, first, x=0.0, size=1.0):
    """(count, 3). Each point's y tells its number, counted from `first`."""
    return np.array([[x + size * (at % 5), size * (first + at), 0.9] for at in range(count)], np.float32)


def openpose_person(x=0.0, size=1.0, body=25):
    parts = {"pose": (body, 0), "hand_left": (21, 100), "hand_right": (21, 200)}
    return {f"{name}_keypoints_2d": points(*part, x, size).ravel().tolist() for name, part in parts.items()}


def write_openpose(folder, frames):
    """`frames` maps a frame's number to its people."""
    for number, people in frames.items():
        write(folder / f"clip_{number:012}_keypoints.json", json.dumps({"people": people}))
    return folder


def hrnet(frames=5):
    return np.stack([points(133, 0, x=at) for at in range(frames)])


def signing(frames, x=0.0, size=1.0, moves=True):
    """(frames, 133, 3) of HRNet's points. The shoulders are 100 apart, and the raised hands go round."""
    places = np.random.default_rng(0).uniform(130, 170, (133, 2))
    places[5:7] = (200, 100), (100, 100)
    places = np.tile(places, (frames, 1, 1))
    turn = np.arange(frames)[:, None] / 3 * moves
    places[:, 91:] += 40 * np.stack([np.sin(turn), np.cos(turn)], axis=2)
    return np.concatenate([size * places + (x, 0), np.ones((frames, 133, 1))], axis=2, dtype=np.float32)


def save_array(path, array):
    np.save(path, array)
    return path
