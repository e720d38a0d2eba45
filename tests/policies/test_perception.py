"""The detector's parts, against keypoints that are read back from the images themselves."""

from dataclasses import replace
from pathlib import Path

import mujoco
import numpy as np
import pytest

from mate_data.exports.keypoints import OUTSIDE
from mate_data.playback.looks import LookKey, look_of
from mate_data.playback.rebuild import simulation_of, source_of, task_of
from mate_envs import InputError
from mate_envs.base.arrays import yaw_quat
from mate_envs.base.pose import Pose
from mate_envs.rendering.looks.clutter.apply import lay_clutter
from mate_envs.rendering.looks.modelling.editor import SceneEditor
from mate_envs.rendering.looks.option import UNSEEN, look_config
from mate_policies import Checkpoint
from tests.helpers import REFERENCE

pytest.importorskip("torchvision")

import torch
from safetensors.torch import save_file
from torchvision.models import resnet18

from mate_policies.perception import rooms, training
from mate_policies.perception.augmentation import augmented
from mate_policies.perception.decoys import with_decoys
from mate_policies.perception.detections import tracked
from mate_policies.perception.detector import Detector
from mate_policies.perception.displacement import displaced
from mate_policies.perception.heat_maps import HeatMaps, owner_of
from mate_policies.perception.settings import DetectorSettings

pytestmark = pytest.mark.slow
SHAPE = (48, 64)
YS, XS = np.meshgrid(*((2 * np.arange(size) + 1) / size - 1 for size in SHAPE), indexing="ij")


def red_dots(points):
    """Black images (batch, height, width, 3), from 0 to 1, with a red dot at each of the points."""
    x, y = points.T[..., None, None]
    dots = np.exp(-((XS - x) ** 2 + (0.75 * (YS - y)) ** 2) / 0.005)
    return (dots[..., None] * (1, 0, 0)).astype(np.float32)


def middle_of(weights):
    weights = weights / weights.sum((-2, -1), keepdims=True)
    return np.stack([(weights * XS).sum((-2, -1)), (weights * YS).sum((-2, -1))], -1)


class Dots:
    """In place of rendered rooms: images that a detector learns in seconds."""

    names = ("dot/middle",)

    def __init__(self, count):
        self.points = np.random.default_rng(count).uniform(-0.8, 0.8, (count, 2)).astype(np.float32)

    def __len__(self):
        return len(self.points)

    def __getitem__(self, numbers):
        return (255 * red_dots(self.points[numbers])).astype(np.uint8), self.points[numbers, None]


def test_a_keypoint_stays_on_its_thing_in_a_distorted_image():
    torch.manual_seed(0)
    points = np.random.default_rng(0).uniform(-0.7, 0.7, (64, 2)).astype(np.float32)
    images = torch.tensor(red_dots(points)).permute(0, 3, 1, 2)
    distorted, moved = augmented(images, torch.tensor(points[:, None]))
    redness = (distorted[:, 0] - distorted[:, 1]).numpy()
    is_dot = redness > 0.4 * redness.max((1, 2), keepdims=True)
    errors = np.abs(middle_of(is_dot) - moved[:, 0].numpy())
    assert np.median(errors) < 0.006 and errors.max() < 0.04
    assert np.abs(moved[:, 0].numpy() - points).max() > 0.08
    assert augmented(images, torch.full((64, 1, 2), OUTSIDE))[1].abs().amax(-1).min() > 1


def test_of_two_things_that_look_alike_the_likelier_is_taken_and_not_their_middle():
    scores = torch.full((1, 1, 20, 20), -30.0)
    scores[0, 0, 4, 2] = np.log(0.6)
    scores[0, 0, 15, 17] = np.log(0.3)
    points, confidence = HeatMaps(scores, torch.tensor([[np.log(0.1)]])).peaks()
    assert points[0, 0].tolist() == pytest.approx([-0.75, -0.55], abs=1e-5)
    assert confidence.item() == pytest.approx(0.6, abs=1e-5)


def test_between_rendered_frames_a_keypoint_keeps_its_error_and_a_phantom_its_place():
    moving = np.linspace((-0.5, 0.0), (0.5, 0.2), 8)
    labels = np.stack([moving, np.full((8, 2), OUTSIDE)], axis=1)
    labels[3, 1] = (1.5, 1.5)
    rendered = np.array([1, 6])
    errors = np.array([(0.01, 0.0), (0.0, -0.02)])
    points = np.stack([moving[rendered] + errors, np.full((2, 2), 0.3)], axis=1)
    result = tracked(labels, rendered, points, np.array([(0.9, 0.2), (0.7, 0.0)]))
    np.testing.assert_allclose(result.points[:, 0] - moving, errors.repeat(4, axis=0), atol=1e-9)
    np.testing.assert_allclose(result.points[:, 1], 0.3)
    assert result.confidence[:, 0].tolist() == [0.9] * 4 + [0.7] * 4


@pytest.mark.parametrize("supersampled_share", [0, 1])
def test_the_labels_of_a_mark_surround_it_in_the_image_of_a_random_room(
    episode, monkeypatch, supersampled_share
):
    monkeypatch.setattr(rooms, "_OWN_LOOK_SHARE", 1)
    monkeypatch.setattr(rooms, "_SUPERSAMPLED_SHARE", supersampled_share)
    look = look_config({"tables": [0.3, 0.3, 0.3], "floor": [0.3, 0.3, 0.3], "clutter": 0})
    ticks = np.array([250])  # it waits at the table, and the mark is still empty
    for copy in range(2):  # each room has its own camera error
        sample = rooms.Viewer("robot_1", "head", SHAPE, look).sample(episode, copy, ticks, ticks)
        red, _, blue = sample.images[0].astype(int).transpose(2, 0, 1)
        is_mark = blue - red > 0.6 * (blue - red).max()
        corners = sample.labels[0, [name.startswith("midway_spot/") for name in sample.names]]
        assert np.abs(middle_of(is_mark) - corners.mean(axis=0)).max() < 0.025


def relative_pose(episode, tick, body):
    """The position and the axes of a body in the frame of robot_1's pelvis."""
    simulation = simulation_of(episode)
    data = mujoco.MjData(simulation.model)
    data.qpos = episode.qpos[tick]
    mujoco.mj_kinematics(simulation.model, data)
    pelvis = data.body("robot_1/pelvis")
    other = data.body(body)
    in_world = np.column_stack([other.xpos - pelvis.xpos, other.xmat.reshape(3, 3)])
    return pelvis.xmat.reshape(3, 3).T @ in_world


def test_a_displaced_robot_takes_along_what_it_holds_and_nothing_else(episode):
    waiting = 250
    carrying = np.flatnonzero(episode.milestones == 3)[100]
    other_ticks = np.arange(len(episode.qpos))
    other_ticks[[waiting, carrying]] = carrying, waiting
    moved = displaced(episode, "robot_1", other_ticks)

    bottle_from_waiting_place = relative_pose(episode, waiting, "bottle")
    assert np.abs(relative_pose(moved, waiting, "bottle") - bottle_from_waiting_place).max() > 0.1
    for body in ("bottle", "robot_1/right_wrist_yaw_link"):
        held = relative_pose(episode, carrying, body)
        np.testing.assert_allclose(relative_pose(moved, carrying, body), held, atol=1e-4)
    table_from_there = relative_pose(episode, waiting, "goal_table")[:2, 0]
    table_now = relative_pose(moved, carrying, "goal_table")[:2, 0]
    np.testing.assert_allclose(table_now, table_from_there, atol=0.08)  # its pelvis tilts otherwise


@pytest.mark.usefixtures("lerobot")
def test_the_reference_knows_the_goal_mark_from_afar_with_an_empty_hand(episode):
    """In an episode, only a robot that waits at the other mark has such a view."""
    ticks = np.array([250])
    qpos = episode.qpos.copy()
    pelvis = simulation_of(episode).model.body("robot_1/pelvis")
    start = simulation_of(episode).model.jnt_qposadr[pelvis.jntadr[0]]
    qpos[ticks, start : start + 2] = 1.4, 0.85
    qpos[ticks, start + 3 : start + 7] = yaw_quat(np.pi / 2)
    at_goal = replace(episode, qpos=qpos)
    detector = Checkpoint(REFERENCE).detector()
    for room in range(6):
        sample = rooms.Viewer("robot_1", "head", (120, 160)).sample(at_goal, room, ticks, ticks)
        points = detector.locate(sample.images[0])
        found = {owner_of(name) for name, point in points.items() if point}
        assert found & {"goal_spot", "midway_spot"} == {"goal_spot"}


def test_decoys_stand_near_a_mark_and_never_on_it(episode):
    _, mocap_pos, _ = episode.pose(0)
    mark = simulation_of(episode).model.body("goal_spot")
    table = next(prop for prop in task_of(episode).props if prop.name == "goal_table")
    mark_xy = table.pose.error_to(Pose(*mocap_pos[mark.mocapid[0], :2], 0))[:2]

    def nearest_m(look):
        """From the mark's middle to the nearest tall thing."""
        top = lay_clutter(SceneEditor(source_of(episode).spec()), look)["goal_table"]
        points = np.vstack([mesh.vertices for part in top.clutter.parts.values() for mesh in part])
        return np.linalg.norm(points[points[:, 2] > 0.05, :2] - mark_xy, axis=1).min(initial=1)

    config = look_config({"base": "random", "clutter": 6})
    looks = [look_of(episode, config, LookKey(0, copy)) for copy in range(8)]
    near = [nearest_m(with_decoys(look, episode)) for look in looks]
    assert min(near) > 0.1
    assert np.median(near) < 0.15 < np.median([nearest_m(look) for look in looks])


def test_no_room_for_training_is_unseen_and_half_are_the_users():
    own = look_config({"base": "lab", "clutter": 30})
    rng = np.random.default_rng(0)
    sampled = [rooms._sample_room(own, rng) for _ in range(1000)]
    assert 450 < sum(room.look == own for room in sampled) < 550
    assert not any(room.look.base == UNSEEN or room.look.furniture for room in sampled)
    assert {room.partner_look for room in sampled} == {"robot", "person"}


def trained(steps, report=lambda step, loss: None, **changes):
    torch.manual_seed(0)
    detector = Detector(Dots.names)
    settings = DetectorSettings(steps=steps, batch_size=4, learning_rate=3e-3, **changes)
    training.train_detector(detector, Dots(400), settings, 0, Path("state.pt"), report)
    return detector


def test_a_detector_learns_to_find_a_dot_and_is_the_same_after_it_is_read_back():
    assert training.accuracy(Detector(Dots.names), Dots(20))["dot"].found_share == 0
    trained(120, augment=False).write(Path("detector.safetensors"))
    detector = Detector.read(Path("detector.safetensors"))
    assert training.accuracy(detector, Dots(20))["dot"].median_error_px < 1.5
    (image,), (points,) = Dots(20)[[0]]
    assert detector.locate(image)["dot/middle"] == pytest.approx(points[0].tolist(), abs=0.1)


def test_a_stopped_training_resumes_to_the_same_weights(monkeypatch):
    def stop(step, loss):
        if step == 3:
            raise KeyboardInterrupt

    whole = trained(5).state_dict()
    monkeypatch.setattr(training, "_SAVE_EVERY_STEPS", 2)
    with pytest.raises(KeyboardInterrupt):
        trained(5, stop)
    steps = []
    resumed = trained(5, lambda step, loss: steps.append(step)).state_dict()
    assert steps == [3, 4, 5]
    assert all(torch.equal(whole[name], resumed[name]) for name in whole)


def test_a_pretrained_first_stage_stays_as_it_is_and_the_later_ones_learn():
    weights = resnet18().state_dict()
    save_file(weights, "resnet.safetensors")
    detector = Detector(Dots.names)
    detector.load_backbone("resnet.safetensors")
    detector.freeze_first_stage()
    settings = DetectorSettings(steps=2, batch_size=2)
    training.train_detector(detector, Dots(4), settings, 0, Path("state.pt"), lambda *_: None)
    changed = {
        name.partition(".")[0]
        for name, values in detector.backbone.state_dict().items()
        if not torch.equal(values.cpu(), weights[name])
    }
    assert changed == {"layer2", "layer3"}


def test_a_file_that_is_no_resnet_is_refused():
    save_file({"conv1.weight": torch.zeros(1)}, "other.safetensors")
    Path("notes.txt").write_text("no weights")
    for file, message in (("other.safetensors", "of a resnet18"), ("notes.txt", "no safetensors")):
        with pytest.raises(InputError, match=message):
            Detector(Dots.names).load_backbone(file)


def test_a_detector_begins_with_another_and_keeps_the_keypoints_that_both_have():
    import torch

    from mate_policies.perception.detector import Detector

    old = Detector(["can/top", "table/corner_0"])
    new = Detector(["door/top", "can/top"])
    new.begin_with(old)
    images = torch.rand(2, 3, 48, 64)
    torch.testing.assert_close(new.find(images).points[:, 1], old.find(images).points[:, 0])
