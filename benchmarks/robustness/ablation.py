"""Trains short detectors that each lack one part of the recipe, and scores them in unseen rooms.

    python -m benchmarks.robustness.ablation RUN --out DIR

`RUN` is the folder of `mate train robust-pixels --task BottleRelay`. Each detector trains on its
images, and drives its controller. Run it again to resume.
"""

import argparse
from pathlib import Path

from benchmarks.robustness.printing import print_row
from mate_policies import evaluate
from mate_policies.perception.images import ROOMS_PER_FILE, LabelledImages, image_files
from mate_policies.perception.training import train_detector
from mate_policies.pipeline.keypoints.checkpoint import first_detector, write_checkpoint
from mate_policies.pipeline.keypoints.plan import make_keypoint_plans
from mate_policies.pipeline.plan import MODEL
from mate_policies.training.recipe import read_recipe

FIRST_TUNING_SEED = 1000
CHANGES = {
    "whole-recipe": {},
    "random-backbone": {"detector.backbone": ""},
    "no-augmentation": {"detector.augment": False},
    "30-rooms": {"detector.rooms": 30},
}


def train(changes, run, folder):
    """Write a policy with the run's controller and a new detector."""
    (plan,) = make_keypoint_plans(read_recipe("robust-pixels"), changes, "BottleRelay")
    files, _ = image_files(run / "images")
    images = LabelledImages(files[: plan.detector.rooms // ROOMS_PER_FILE])
    detector = first_detector(plan, images.names)
    state_file = folder / "state.pt"
    train_detector(detector, images, plan.detector, plan.seed, state_file, lambda step, loss: None)
    write_checkpoint(folder / MODEL, run / MODEL, detector, plan)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("run", type=Path)
    parser.add_argument("--out", type=Path, required=True)
    parser.add_argument("--rows", nargs="+", choices=CHANGES, default=list(CHANGES))
    parser.add_argument("--steps", type=int, default=400)
    parser.add_argument("--episodes", type=int, default=20)
    arguments = parser.parse_args()
    for name in arguments.rows:
        folder = arguments.out / name
        if not (folder / MODEL).exists():
            train({**CHANGES[name], "detector.steps": arguments.steps}, arguments.run, folder)
        result = evaluate(
            "BottleRelay",
            folder / MODEL,
            arguments.episodes,
            seed=FIRST_TUNING_SEED,
            options={"look": "unseen"},
            out=folder / "result",
            videos=0,
        )
        print_row(name, result, arguments.episodes)


if __name__ == "__main__":
    main()
