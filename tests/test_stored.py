"""What users stored with a release must open in every later one. Never regenerate these files."""

from pathlib import Path

import pytest

import signtok

STORED = Path(__file__).parent / "stored"


@pytest.mark.parametrize("folder", sorted(STORED.iterdir()), ids=lambda folder: folder.name)
def test_a_stored_model_still_translates_its_clip(folder):
    translation = signtok.load(folder / "model").translate(folder / "clip.mp4")
    assert translation.text == (folder / "text.txt").read_text(encoding="utf-8").strip()
    assert translation.confidence > 0.8
