"""The weights that a run begins with, and the LeRobot checkpoint that it ends with."""

import shutil
from dataclasses import replace
from pathlib import Path

import torch
from lerobot.configs import FeatureType, PolicyFeature, PreTrainedConfig
from safetensors.torch import load_file

from mate_data.datasets.tables import IMAGES
from mate_envs.base.errors import InputError
from mate_envs.rendering import kinds
from mate_envs.rendering.looks.option import PLAIN, RANDOM
from mate_policies.contract import Contract
from mate_policies.drivers.checkpoint import Checkpoint
from mate_policies.perception.detector import Detector
from mate_policies.perception.images import check_same_keypoints
from mate_policies.perception.rooms import PARTNER_LOOKS
from mate_policies.pipeline.keypoints.plan import KeypointPlan
from mate_policies.pipeline.work import WEIGHTS, finished_model
from mate_policies.plugin.checkpoint_paths import hide_paths_of_policy
from mate_policies.plugin.keypoint.modeling_keypoint import MateKeypointPolicy


def _detector_to_tune(plan: KeypointPlan, start: Path) -> Detector:
    """Returns the detector of the checkpoint `start`, if its controller suits the `plan`."""
    checkpoint = Checkpoint(start)
    detector = checkpoint.detector()
    if detector is None:
        raise InputError(f"--from needs a policy that this recipe has made, and {start} is none.")
    contract = checkpoint.contract
    trained = (contract.agent, contract.task, *contract.cameras)
    wanted = (plan.viewer.agent, plan.entry.id, plan.viewer.camera)
    if trained != wanted:
        role = "{} of {} with the camera {}"
        raise InputError(
            f"--from keeps the controller, which drives {role.format(*trained)}. "
            f"To train {role.format(*wanted)}, leave --from out."
        )
    return detector


def first_detector(plan: KeypointPlan, names: list[str]) -> Detector:
    """Returns the detector of the keypoints `names`, as the `plan`'s training begins with it."""
    torch.manual_seed(plan.seed)
    if plan.start:
        detector = _detector_to_tune(plan, plan.start)
        check_same_keypoints(detector.names, names)
    elif plan.detector.pretrained:
        pretrained = Checkpoint(plan.detector.pretrained).detector()
        if pretrained is None:
            raise InputError(f"{plan.detector.pretrained} is no keypoint policy.")
        detector = Detector(names)
        detector.begin_with(pretrained)
    elif plan.detector.backbone:
        detector = Detector(names)
        detector.load_backbone(plan.detector.backbone)
    else:
        return Detector(names)
    detector.freeze_first_stage()
    return detector


def write_checkpoint(
    folder: Path, controller: Path, detector: Detector, plan: KeypointPlan
) -> None:
    """Write the finished policy.

    Args:
        folder: The model's folder. It is replaced.
        controller: The model whose controller and processors it gets. Any detector is left out.
        detector: Its detector.
        plan: How the detector was trained.
    """
    viewer = plan.viewer
    height, width = viewer.image_shape
    image = PolicyFeature(FeatureType.VISUAL, (3, height, width))
    config = PreTrainedConfig.from_pretrained(controller, cli_overrides=["--device=cpu"])
    config.input_features[IMAGES + viewer.camera] = image
    config.pretrained_path = None
    policy = MateKeypointPolicy(config)
    detector_weights = detector.state_dict(prefix="detector.")
    policy.load_state_dict(load_file(controller / WEIGHTS) | detector_weights)

    contract = Contract.of_checkpoint(controller)
    own_looks = [viewer.own_look.text()] if viewer.own_look else []
    contract = replace(
        contract,
        cameras=[viewer.camera],
        image_size=[height, width],
        renderings=sorted({*contract.renderings, kinds.rendering(fine=False)}),
        partner_looks=list(PARTNER_LOOKS),
        looks=sorted({*contract.looks, PLAIN, RANDOM, *own_looks}),
    )

    with finished_model(folder, plan) as unfinished:
        for pattern in ("policy_*processor*", "train_config.json"):
            for file in controller.glob(pattern):
                shutil.copyfile(file, unfinished / file.name)
        policy.save_pretrained(unfinished)
        hide_paths_of_policy(unfinished)
        contract.write(unfinished)
