import itertools
import json

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image
from support import QUICK, interrupted_at, write_table

import signtok
from signtok import SigntokError
from signtok.backbones.backbone import Backbone, backbone_file
from signtok.config.settings import HandshapeSettings
from signtok.core.records import Clip
from signtok.corpora.images import is_image_set, read_images
from signtok.demo.drawing import draw_hand
from signtok.handshape.alignment import align, flat_start
from signtok.handshape.batches import balanced_order, recolour
from signtok.handshape.network import reverse_gradient
from signtok.handshape.patches import clip_patches, image_patches
from signtok.handshape.refine import split_shapes
from signtok.handshape.task import top_scores
from signtok.media import write_video
from signtok.media.photo import read_photo
from signtok.tracking.networks import network

SHAPES = {"a": "11111", "b": "01100", "c": "11001"}
BRIEF = {"size": 96, "batch": 12, "training.steps": 30}


def hand(label, rng):
    wall = np.full((224, 256, 3), rng.uniform((40, 70, 90), (110, 150, 190)), np.uint8)
    curls = np.array([finger == "0" for finger in SHAPES[label]], float)
    place, skin = rng.uniform((115, 160), (140, 175)), np.array([224, 172, 135])
    return draw_hand(wall, curls, rng.normal(0, 0.1), place, rng.uniform(52, 60), skin)


def draw_set(folder, count, seed):
    rng = np.random.default_rng(seed)
    for label, number in itertools.product(SHAPES, range(count)):
        (folder / label).mkdir(parents=True, exist_ok=True)
        Image.fromarray(hand(label, rng)).save(folder / label / f"{number}.png")
    return folder


@pytest.fixture(scope="module")
def hands(tmp_path_factory):
    return draw_set(tmp_path_factory.mktemp("hands"), 8, seed=0)


@pytest.fixture(scope="module")
def unseen(tmp_path_factory):
    return draw_set(tmp_path_factory.mktemp("unseen"), 5, seed=1)


@pytest.fixture(scope="module")
def trained(hands, tmp_path_factory, private_store):
    signtok.handshape_train(
        hands, out := tmp_path_factory.mktemp("network"), settings=BRIEF | {"training.steps": 60}
    )
    return out


@pytest.fixture(scope="module")
def spelled(tmp_path_factory):
    """Each word's letters are held for unequal times, so equal shares mislabel many frames."""
    folder, rng = tmp_path_factory.mktemp("spelled"), np.random.default_rng(0)
    words = ["".join(letters) for size in (2, 3) for letters in itertools.permutations(SHAPES, size)]
    for word in words:
        frames = [hand(letter, rng) for letter in word for _ in range(rng.choice([3, 7]))]
        write_video(folder / f"{word}.mp4", frames, 25)
    return write_table(
        folder / "corpus.csv", [{"video": f"{w}.mp4", "text": w, "split": "train"} for w in words]
    )


def test_the_reversal_layer_flips_only_the_gradient():
    features = torch.tensor([1.0, -2.0], requires_grad=True)
    passed = reverse_gradient(features, 0.5)
    (passed * torch.tensor([4.0, 6.0])).sum().backward()
    assert passed.tolist() == [1, -2]
    assert features.grad.tolist() == [-2, -3]


@given(st.lists(st.integers(1, 40), min_size=2, max_size=6), st.integers(2, 20))
def test_every_batch_is_balanced(sizes, batch):
    labels = np.repeat(np.arange(len(sizes)), sizes)
    order = balanced_order(labels, 40 * len(sizes) * batch, np.random.default_rng(0))
    for indices in order.reshape(-1, batch):
        assert np.ptp(np.bincount(labels[indices], minlength=len(sizes))) <= 1
    assert len(set(order)) == len(labels)


@given(st.lists(st.integers(1, 3), min_size=1, max_size=3), st.integers(0, 3), st.integers(0, 99))
def test_alignment_equals_brute_force(shapes, spare, seed):
    frames = len(shapes) + spare
    scores = np.random.default_rng(seed).normal(size=(frames, 4))
    states = [0, *itertools.chain.from_iterable((shape, 0) for shape in shapes)]
    # Paths never go back, and visit every odd state, which are the shapes.
    paths = itertools.combinations_with_replacement(range(len(states)), frames)
    allowed = [[states[at] for at in path] for path in paths if set(range(1, len(states), 2)) <= set(path)]
    best = max(allowed, key=lambda labels: scores[range(frames), labels].sum())
    assert align(scores, np.array(shapes)).tolist() == best


def test_top_5_counts_the_five_best_classes():
    scores = np.tile(np.arange(7.0, 0, -1), (4, 1))  # Class 0 is the best, and class 6 the worst.
    assert top_scores(scores, np.array([0, 4, 5, -1])) == {"top1": 25, "top5": 50}


def test_a_flat_start_shares_the_frames_evenly():
    assert flat_start(9, np.array([5, 6, 7])).tolist() == [5, 5, 0, 6, 6, 0, 7, 7, 7]
    assert flat_start(2, np.array([5, 6])).tolist() == [5, 6]


def test_shapes_are_words_unless_cells_are_spelled_words():
    assert split_shapes(["b index", "a"], None) == [["b", "index"], ["a"]]
    assert split_shapes(["index", "index", "fly", "fly"], None)[0] == ["index"]
    assert split_shapes(["cat", "dog"], None)[0] == ["c", "a", "t"]


def test_photos_read_as_they_look(tmp_path):
    grey = np.array([[0, 80, 160], [40, 120, 240]], np.uint8)
    looks = np.dstack([grey] * 3)
    Image.fromarray(grey).save(tmp_path / "grey.png")
    Image.fromarray(grey.astype(np.uint16) * 257).save(tmp_path / "deep.png")
    Image.fromarray(looks).quantize().save(tmp_path / "palette.png")
    exif = Image.Exif()
    exif[0x0112] = 6  # To be shown a quarter turn clockwise.
    Image.fromarray(np.rot90(looks)).save(tmp_path / "turned.png", exif=exif)
    # Black, as see-through as it takes to look that grey on white.
    Image.fromarray(np.dstack([looks * 0, 255 - grey])).save(tmp_path / "clear.png")
    for path in tmp_path.iterdir():
        assert read_photo(path).tolist() == looks.tolist(), path.name


def test_every_unreadable_image_is_listed_before_training(hands, tmp_path):
    (tmp_path / "cut.png").write_bytes((hands / "a/0.png").read_bytes()[:400])
    names = [hands / "a/0.png", "cut.png", *(f"gone{number}.png" for number in range(25))]
    table = write_table(
        tmp_path / "set.csv", [{"image": name, "label": at % 2} for at, name in enumerate(names)]
    )
    with pytest.raises(SigntokError, match=r"(?s)26 of the images.*row 3: .*cut.png.*row 28: .*gone24.png"):
        signtok.handshape_train(table, tmp_path / "out")
    assert not (tmp_path / "out").exists()


def test_the_million_hands_index_is_filtered_by_source(tmp_path):
    (tmp_path / "danish_nz_ph2014").mkdir()
    folders = {"danish/x": 11, "nz/y": 0, "ph2014/z": 60}
    lines = [
        f"/work/cv2/koller/features/danish_nz_ph2014/{name}/1/*.png_fn01-0.png {n}"
        for name, n in folders.items()
    ]
    (index := tmp_path / "1miohands-v2-trainingalignment.txt").write_text("\n".join(lines))
    assert is_image_set(index)
    assert [image.label for image in read_images(index)] == ["b", "junk", "jesus_thumb"]
    danish, _ = read_images(index, ["danish", "nz"])
    assert danish.path == f"{tmp_path}/danish_nz_ph2014/danish/x/1/_.png_fn01-0.png"


def test_both_test_indexes_give_the_same_classes(data):
    names, numbers = (read_images(path) for path in sorted((data / "formats/1miohands").iterdir()))
    assert len(names) == 3359
    assert [(one.path, one.label) for one in names] == [(one.path, one.label) for one in numbers]


def test_the_hand_network_in_torch_equals_the_trackers():
    picture = hand("b", np.random.default_rng(0))[:, 16:240]
    ours = Backbone("tracker", 224).load(backbone_file("tracker", 224, None))(torch.from_numpy(picture[None]))
    assert np.corrcoef(ours[0].detach(), network("hand_landmark_full")(picture)[3])[0, 1] > 0.995


def test_a_photo_its_mirror_image_and_its_video_are_framed_alike(tmp_path):
    picture = hand("b", np.random.default_rng(0))
    (tmp_path / "b").mkdir()
    Image.fromarray(picture).save(tmp_path / "b/right.png")
    Image.fromarray(picture[:, ::-1]).save(tmp_path / "b/left.png")
    write_video(tmp_path / "clip.mp4", [picture] * 5, 25)
    photos = image_patches(read_images(tmp_path))
    frames, _ = clip_patches([Clip(id="clip", video=tmp_path / "clip.mp4")])
    first, *others = photos.picture(0, 16), photos.picture(1, 16), frames.picture(4, 16)
    for other in others:
        assert (
            np.abs(first - other.astype(int)).mean() < np.abs(first - other[:, ::-1].astype(int)).mean() / 2
        )


def test_colour_noise_leaves_grey_grey():
    changed = recolour(np.dstack([np.array([[60, 120]], np.uint8)] * 3), np.random.default_rng(0)).astype(int)
    assert np.ptp(changed, axis=2).max() <= 1
    assert changed[0, :, 0].tolist() != [60, 120]


def test_a_network_reads_unseen_hands_and_draws_its_mistakes(trained, unseen, tmp_path, command):
    status, output, _ = command("handshape", "evaluate", trained, unseen, "-o", tmp_path, "--json")
    assert status == 0
    assert (json.loads(output)["top1"], json.loads(output)["count"]) == (100, 15)

    rows = [{"image": unseen / "a/0.png", "label": "A"}, {"image": unseen / "b/0.png", "label": "$\\x$"}]
    scores = signtok.handshape_evaluate(
        trained, write_table(tmp_path / "odd.csv", rows), out=tmp_path, overwrite=True
    )
    assert (scores["top1"], scores["unknown_classes"]) == (50, ["$\\x$"])
    assert all(read_photo(tmp_path / name).std() > 10 for name in ("confusion.png", "mistakes.png"))


def test_a_finished_network_is_not_overwritten(trained, hands):
    with pytest.raises(SigntokError, match="--overwrite"):
        signtok.handshape_train(hands, trained)


def test_a_resumed_run_with_every_method_equals_an_unbroken_one(hands, unseen, tmp_path):
    target = write_table(tmp_path / "t.csv", [{"image": path} for path in unseen.glob("*/*")])
    paper = {"preset": "paper", "backbone": "test_resnet", "weights": "random", "colour": True}
    options = {
        "also": unseen,
        "adapt_to": target,
        "settings": paper | {"size": 32, "batch": 4, "training.steps": 6},
    }
    with interrupted_at(3):
        signtok.handshape_train(hands, tmp_path / "broken", **options)
    assert signtok.handshape_train(hands, tmp_path / "broken", **options)["resumed_from_step"] == 3
    signtok.handshape_train(hands, tmp_path / "whole", **options)
    assert len({(tmp_path / run / "backbone.safetensors").read_bytes() for run in ("broken", "whole")}) == 1
    config = json.loads((tmp_path / "whole/handshape.json").read_bytes())
    training = HandshapeSettings.model_validate(config["settings"]).training
    assert (training.optimizer, training.schedule, len(config["classes"])) == ("sgd", "ganin", 2)


def test_refining_learns_shapes_from_words_alone(spelled, unseen, tmp_path):
    summary = signtok.handshape_refine(spelled, tmp_path, settings=BRIEF | {"rounds": 2})
    assert (summary["classes"], summary["unaligned"]) == (3, [])
    assert summary["changed"][0] > 0.1
    assert signtok.handshape_evaluate(tmp_path, unseen)["top1"] == 100


def test_a_model_carries_its_hand_shape_network(trained, spelled, tmp_path):
    (network_copy := tmp_path / "network").mkdir()
    for file in trained.glob("*.*"):
        (network_copy / file.name).write_bytes(file.read_bytes())
    tokenizer = {"tokenizer": {"kind": "handshape", "weights": str(network_copy)}}
    signtok.train(spelled, tmp_path / "model", settings=QUICK | tokenizer | {"training.epochs": 30})
    network_copy.rename(tmp_path / "gone")
    moved = (tmp_path / "model").rename(tmp_path / "moved")
    assert signtok.load(moved).translate(spelled.parent / "cab.mp4").text == "cab"
    assert str(tmp_path) not in (moved / "model.json").read_text()
