"""One made-up signer, stored in the ways of many programs, is always read as the same points."""

import csv
import json

import numpy as np
import pytest
from fuzzing import assert_never_crashes
from pose_format import Pose, PoseHeader
from pose_format.numpy import NumPyPoseBody
from pose_format.pose_header import PoseHeaderComponent, PoseHeaderDimensions
from samples import write, write_pickle
from support import QUICK, write_table

import signtok
from signtok import CorpusSource, SigntokError
from signtok.core.pose import BODY_POINTS, HOLISTIC_BODY
from signtok.core.records import Box, Clip
from signtok.corpora.disk import kind_of, walk
from signtok.corpora.poses import read_pose
from signtok.tracking.export import HAND_NAMES

FRAMES = 12
UPPER_BODY = [HOLISTIC_BODY.index(name) for name in BODY_POINTS]


def signer():
    """Each part is (FRAMES, points, 4), in fractions. The first three frames lack the left hand."""
    rng = np.random.default_rng(0)

    def around(x, y, count, spread):
        return np.array([x, y, -0.1, 1]) + rng.normal(size=(FRAMES, count, 4)) * (spread, spread, 0.02, 0)

    parts = {"pose": around(0.5, 0.6, 33, 0.1), "face": around(0.5, 0.2, 468, 0.02)}
    parts |= {"left": around(0.7, 0.7, 21, 0.02), "right": around(0.3, 0.5, 21, 0.02)}
    parts["pose"][:, 11:13, :2] = (0.65, 0.4), (0.35, 0.4)
    for point, part, own in (0, "face", 1), (15, "left", 0), (16, "right", 0):
        parts["pose"][:, point] = parts[part][:, own]
    parts["left"][:3] = 0
    return parts | {"refined": np.concatenate([parts["face"], parts["face"][:, :10]], axis=1)}


PARTS = signer()


def points(order, channels=3):
    return np.concatenate([PARTS[part][..., :channels] for part in order.split()], axis=1)


def flat(order, channels=3, of_pose=3):
    return np.hstack(
        [points(part, of_pose if part == "pose" else channels).reshape(FRAMES, -1) for part in order.split()]
    )


def read(path, **fields):
    pose = read_pose(Clip(id="clip", pose=path, **fields), 25)
    return np.concatenate([pose.body, pose.left_hand, pose.right_hand], axis=1)


def expected(order="pose left right", axes=3):
    parts = PARTS | {"pose": PARTS["pose"][:, UPPER_BODY]}
    values = np.concatenate([parts[part] * (part in order) for part in ("pose", "left", "right")], axis=1)
    return pytest.approx(values * (1, 1, axes == 3, 1), abs=1e-4)


def save(path, array):
    path.parent.mkdir(exist_ok=True)
    np.save(path, array)
    return path


def save_frames(folder, array, name="{}.npy"):
    for number, frame in enumerate(array):
        save(folder / name.format(number), frame)
    return folder


def save_table(path, header, rows, delimiter=","):
    with path.open("w", newline="") as file:
        csv.writer(file, delimiter=delimiter).writerows([header, *rows] if header else rows)
    return path


def save_pose(path, components, point_format, coordinates, confidence):
    parts = [PoseHeaderComponent(name, names, [], [], point_format) for name, names in components.items()]
    body = NumPyPoseBody(25, coordinates[:, None].astype("f4"), confidence[:, None].astype("f4"))
    with path.open("wb") as file:
        Pose(PoseHeader(0.2, PoseHeaderDimensions(1, 1, 1), parts), body).write(file)
    return path


def with_nan(array):
    return np.where(array == 0, np.nan, array)


@pytest.mark.parametrize(
    ("order", "channels", "of_pose"),
    [
        *(("pose face left right", 3, 4), ("pose refined left right", 3, 4), ("pose face left right", 3, 3)),
        *(("face left pose right", 3, 3), ("face pose left right", 3, 4), ("right left pose refined", 3, 3)),
        *(("pose left right", 3, 4), ("pose left right", 3, 3), ("pose left right", 2, 2)),
        *(("left right pose", 3, 3), ("pose face left right", 4, 4)),
        *(("left right", 3, 3), ("left right", 2, 2), ("right", 3, 3), ("right", 2, 2)),
    ],
)
def test_usual_arrays_need_no_option(tmp_path, order, channels, of_pose):
    arrays = [flat(order, channels, of_pose), with_nan(flat(order, channels, of_pose))]
    if channels == of_pose:
        arrays += [points(order, channels), points(order, channels)[None]]
    for array in arrays:
        assert read(save(tmp_path / "a.npy", array)) == expected(order, min(channels, 3))


def test_two_hands_may_have_an_axis_of_their_own(tmp_path):
    assert read(save(tmp_path / "a.npy", points("left right").reshape(-1, 2, 21, 3))) == expected(
        "left right"
    )


def test_only_the_body_has_a_visibility(tmp_path):
    array = points("pose left right", 4) * (1, 1, 1, 0)
    array[:, :33, 3] = 0.7
    assert read(save(tmp_path / "a.npy", array))[5, :, 3] == pytest.approx([0.7] * 11 + [1] * 42)
    one_hand = array[:, -21:].reshape(FRAMES, 84)  # As wide as two hands without depth.
    assert read(save(tmp_path / "a.npy", one_hand)) == expected("right")


def test_a_wrist_at_the_origin_is_not_missing(tmp_path):
    hand = points("right")
    assert read(save(tmp_path / "a.npy", hand - hand[:, :1]))[:, -21:, 3].all()


@pytest.mark.parametrize("order", ["pose face left right", "face left pose right"])
@pytest.mark.parametrize("shown", ["right", "left", "pose", "left right"])
def test_missing_parts_tell_the_order(tmp_path, order, shown):
    array = np.concatenate([points(part) * (part in shown) for part in order.split()], axis=1)
    assert read(save(tmp_path / "a.npy", array)) == expected(shown)


def test_a_face_is_not_taken_for_a_missing_hand_that_is_raised_to_it(tmp_path):
    array = points("pose face left right")
    array[:, 501:], array[:, 16], array[:, 33:501] = 0, array[:, 0], array[:, :1]
    assert not read(save(tmp_path / "a.npy", array))[:, 11:].any()


def test_an_order_that_cannot_be_known_is_asked_for(tmp_path):
    path = save(tmp_path / "a.npy", np.random.default_rng(0).random((FRAMES, 543, 3)))
    with pytest.raises(SigntokError, match="--layout, such as pose,face,left,right or face,left,pose,right"):
        read(path)
    assert read(path, layout="face,left,pose,right")[:, 0, :3] == pytest.approx(np.load(path)[:, 489])


def test_swapped_hands_are_asked_about_since_a_clip_without_a_body_would_hide_them(tmp_path):
    path = save(tmp_path / "a.npy", flat("pose right left", 3, 4))
    with pytest.raises(SigntokError, match="--layout pose,right,left"):
        read(path)
    assert read(path, layout="pose, right, left") == expected()


def test_a_layout_names_parts_scores_and_the_picture(tmp_path):
    few_face_points = np.concatenate([points("right left pose"), points("face")[:, :40]], axis=1)
    path = save(tmp_path / "a.npy", few_face_points)
    with pytest.raises(SigntokError, match=r"115 points.*--layout"):
        read(path)
    assert read(path, layout="right,left,pose,face,200x100") / (200, 100, 200, 1) == expected()
    scored = save(tmp_path / "b.npy", points("left right", 4)[..., [0, 1, 3]])
    assert read(scored, layout="xyc") == expected("left right", 2)
    for layout, why in ("left,left", "not a layout"), ("pose", "not a layout"), ("left", "does not fit"):
        with pytest.raises(SigntokError, match=why):
            read(path, layout=layout)


def test_a_folder_has_a_file_for_each_frame(tmp_path):
    folder = save_frames(tmp_path / "one", flat("pose face left right", 3, 4))
    assert read(folder) == expected()
    (folder / "4.npy").unlink()
    assert read(folder).any(axis=(1, 2)).tolist() == [at != 4 for at in range(FRAMES)]
    every_tenth = save_frames(tmp_path / "two", points("pose left right"), "take1_frame_{}0.npy")
    assert read(every_tenth) == expected()
    clips = save_frames(tmp_path / "clips", [flat("left right")] * 2)
    assert walk(tmp_path) == [clips / "0.npy", clips / "1.npy", folder, every_tenth]
    assert (kind_of(folder), kind_of(clips / "0.npy")) == ("pose", "features")
    with pytest.raises(SigntokError, match="one frame"):
        read(folder / "0.npy")


def by_axis(order):
    return points(order).transpose(0, 2, 1).reshape(FRAMES, -1)


def numbered(pattern, first=0, **counts):
    return [pattern.format(part, at + first) for part, count in counts.items() for at in range(count)]


def with_axes(names):
    return [f"{name}_{axis}" for name in names for axis in "xyz"]


TABLES = {
    "x0,y0,z0": ([f"{axis}{at}" for at in range(75) for axis in "xyz"], flat("pose left right")),
    "x0,x1": (numbered("{}{}", x=75, y=75, z=75), by_axis("pose left right")),
    "no header": ([], flat("pose left right", 3, 4)),
    "pandas": (list(range(225)), flat("pose left right")),
    "values of parts": (numbered("{}_{}", rh=63, lh=63, pose=132), flat("right left pose", 3, 4)),
    "kaggle": (
        [name for axis in "xyz" for name in numbered(axis + "_{}_{}", left_hand=21, pose=33, right_hand=21)],
        by_axis("left pose right"),
    ),
    "from 1": (with_axes(numbered("{}{}", 1, body=33, rightHand=21, leftHand=21)), flat("pose right left")),
    "joints": (
        with_axes(
            [*HOLISTIC_BODY, *(f"{side}_HAND_{name}" for side in ("RIGHT", "LEFT") for name in HAND_NAMES)]
        ),
        flat("pose right left"),
    ),
}


@pytest.mark.parametrize("name", TABLES)
def test_wide_tables_with_and_without_other_columns(tmp_path, name):
    header, values = TABLES[name]
    assert read(save_table(tmp_path / "a.csv", header, values.tolist())) == expected()
    rows = [[at, *(value or "" for value in row), "dog"] for at, row in enumerate(values.tolist())]
    assert (
        read(save_table(tmp_path / "a.csv", header and ["frame", *header, "label"], rows, ";")) == expected()
    )


def test_a_table_keeps_the_gaps_between_its_frames_and_names_its_faults(tmp_path):
    def table(numbers, cell=0.5):
        rows = [[number, *flat("right")[0, :-1], cell] for number in numbers]
        return save_table(tmp_path / "a.csv", ["frame", *with_axes(range(21))], rows)

    assert read(table([7, 8, 10])).any(axis=(1, 2)).tolist() == [True, True, False, True]
    with pytest.raises(SigntokError, match="row 4: frame 0 follows frame 1"):
        read(table([0, 1, 0]))
    with pytest.raises(SigntokError, match="row 2: '#REF!' is not a number"):
        read(table([0], "#REF!"))


def holistic_file(path, point_format="XYZC"):
    names = {
        "POSE_LANDMARKS": HOLISTIC_BODY,
        "LEFT_HAND_LANDMARKS": HAND_NAMES,
        "RIGHT_HAND_LANDMARKS": HAND_NAMES,
    }
    values = points("pose left right", 4)
    kinect = np.concatenate([values[..., :3], np.full((FRAMES, 75, 1), 180)], axis=2)
    return save_pose(path, names, point_format, kinect[..., : len(point_format) - 1], values[..., 3])


def test_a_fourth_coordinate_is_left_out(tmp_path):
    assert read(holistic_file(tmp_path / "a.pose", "XYZKC")) == expected()


def body_135():
    values = np.zeros((FRAMES, 135, 4))
    values[:, :11] = PARTS["pose"][:, UPPER_BODY]
    values[:, 25:45], values[:, 45:65] = PARTS["left"][:, 1:], PARTS["right"][:, 1:]
    return values[..., [0, 1, 3]]


def body_135_file(path):
    names = {"BODY_135": list(map(str, range(135)))}
    return save_pose(path, names, "XYC", body_135()[..., :2], body_135()[..., 2])


def test_body_135_gives_its_wrists_to_the_hands_that_are_there(tmp_path):
    assert read(body_135_file(tmp_path / "a.pose")) == expected(axes=2)
    for at, frame in enumerate(body_135()):
        people = [{"pose_keypoints_2d": frame.ravel().tolist(), "hand_left_keypoints_2d": []}]
        write(tmp_path / f"json/a_{at}_keypoints.json", json.dumps({"people": people}))
    assert read(tmp_path / "json") == expected(axes=2)


def unisign(frames=FRAMES):
    values = np.zeros((FRAMES, 1, 133, 4))
    values[:, 0, :11], values[:, 0, 91:] = PARTS["pose"][:, UPPER_BODY], points("left right", 4)
    return {"keypoints": list(values[:frames, ..., :2]), "scores": list(values[:frames, ..., 3])}


def test_unisign_pickles_have_people_and_may_have_a_range(tmp_path):
    path, fields = tmp_path / "a.pkl", unisign()
    whole = read(write_pickle(path, fields, packed=False))
    assert whole == expected(axes=2)
    assert np.array_equal(read(write_pickle(path, fields | {"start": 2, "end": 5})), whole[2:5])
    two = {
        "keypoints": [np.concatenate([one, one / 2 + (0.7, 0)]) for one in fields["keypoints"]],
        "scores": [np.concatenate([one, one]) for one in fields["scores"]],
    }
    assert read(write_pickle(path, two), box=Box(0, 0, 0.6, 1)) == expected(axes=2)
    assert read(write_pickle(path, {"keypoints": points("pose left right")})) == expected()


def test_an_array_is_features_unless_keypoints_are_asked_for(tmp_path):
    path = save(tmp_path / "a.npy", flat("pose left right", 3, 4))
    assert [span.name for span in signtok.tokenize(path).spans] == ["features"]
    tokens = signtok.tokenize(path, layout="pose,left,right")
    assert tokens.parts()["body"][0, 5:7, 0].tolist() == [0.5, -0.5]
    assert np.array_equal(
        signtok.tokenize(path, settings={"tokenizer.kind": "keypoints"}).values, tokens.values
    )
    corpus = write_table(tmp_path / "c.csv", [{"pose": "a.npy", "text": "a"}])
    assert signtok.tokenize_corpus(corpus)["spans"] == {span.name: span.size for span in tokens.spans}


def test_a_keypoints_model_translates_each_source(tmp_path, command):
    array = save(tmp_path / "a.npy", flat("pose left right"))
    corpus = write_table(tmp_path / "c.csv", [{"pose": "a.npy", "text": "a dog"}])
    signtok.train(corpus, tmp_path / "model", settings=QUICK | {"training.steps": 1})
    model = signtok.load(tmp_path / "model")
    table = save_table(tmp_path / "a.csv", *TABLES["kaggle"])
    folder, pickled = save_frames(tmp_path / "a", np.load(array)), write_pickle(tmp_path / "a.pkl", unisign())
    assert [one.end for one in signtok.translate(model, [array, table, folder, pickled])] == [0.48] * 4
    swapped = save(tmp_path / "b.npy", flat("pose right left"))
    assert model.translate(swapped, layout="pose,right,left").confidence == model.translate(array).confidence
    assert command("translate", tmp_path / "model", swapped, "--layout", "pose,right,left")[0] == 0


def test_keypoints_are_found_by_name_and_arrays_only_with_a_layout(tmp_path):
    def spans(media, layout=None):
        return list(
            signtok.tokenize_corpus(CorpusSource(labels, media=tmp_path / media, layout=layout))["spans"]
        )

    labels = write_pickle(tmp_path / "labels.dev", {"x": {"name": "x", "text": "a", "video_path": "a.mp4"}})
    write_pickle(tmp_path / "pose_format/a.pkl", unisign(), packed=False)
    save(tmp_path / "arrays/a.npy", flat("pose left right"))
    write_pickle(tmp_path / "arrays/a.pkl", {"other": 1}, packed=False)
    assert spans("arrays") == ["features"]
    assert spans("pose_format") == spans("arrays", "pose,left,right") == ["left_hand", "right_hand", "body"]


SAMPLES = {
    "a.npy": lambda path: save(path, flat("pose left right", 3, 4)[:3].astype("f4")),
    "frames/1.npy": lambda path: save_frames(path.parent, points("left right")[2:5]),
    "named.csv": lambda path: save_table(
        path,
        ["frame", *TABLES["kaggle"][0]],
        [[at, *row] for at, row in enumerate(TABLES["kaggle"][1][:3].round(2))],
    ),
    "bare.csv": lambda path: save_table(path, [], [[1, *row, "a"] for row in flat("right")[:3].round(2)]),
    "a.pkl": lambda path: write_pickle(path, unisign(1) | {"start": 0, "end": 1}, packed=False),
    "xyzk.pose": lambda path: holistic_file(path, "XYZKC"),
    "135.pose": body_135_file,
}


@pytest.mark.parametrize("name", SAMPLES)
def test_damage_never_crashes_a_reader(tmp_path, name):
    SAMPLES[name](tmp_path / name)
    source = tmp_path / name.partition("/")[0]
    assert_never_crashes(
        tmp_path / name, lambda _: signtok.tokenize(source, settings={"tokenizer.kind": "keypoints"})
    )


@pytest.mark.parametrize(
    ("module", "function"),
    [
        ("cocowholebody133_header", "cocowholebody_components"),
        ("alphapose", "get_alphapose_components"),
        ("alphapose_133", "get_alphapose_133_components"),
    ],
)
def test_pose_files_of_whole_body_models(tmp_path, module, function):
    components = getattr(pytest.importorskip(f"pose_format.utils.{module}"), function)()
    names = [(one.name, point) for one in components for point in one.points]
    places = np.arange(1.0, len(names) + 1).reshape(1, 1, -1, 1).repeat(2, axis=3)
    header = PoseHeader(0.2, PoseHeaderDimensions(200, 200, 0), components)
    with (path := tmp_path / "a.pose").open("wb") as file:
        Pose(header, NumPyPoseBody(25, places, np.ones(places.shape[:3]))).write(file)
    pose = read_pose(Clip(id="a", pose=path), 25)
    assert [names[int(x) - 1][1] for x in pose.body[0, :, 0]] == list(BODY_POINTS)
    assert all(names[int(x) - 1][0].startswith("RIGHT_HAND") for x in pose.right_hand[0, :, 0])
