"""The stages that lead from episodes to a policy that acts on keypoints."""

from collections.abc import Callable
from pathlib import Path

from typing_extensions import override

from mate_data.exports.episodes import episodes_to_export
from mate_policies.perception import detections
from mate_policies.perception.detector import Detector, best_device
from mate_policies.perception.images import LabelledImages, image_files, render_images
from mate_policies.perception.training import accuracy, train_detector
from mate_policies.pipeline.keypoints.checkpoint import first_detector, write_checkpoint
from mate_policies.pipeline.keypoints.plan import KeypointPlan
from mate_policies.pipeline.work import SUCCESSES, Work
from mate_policies.training.recipe import Settings

_DETECTOR_FILE = "detector/detector.safetensors"


class KeypointWork(Work):
    """Trains a detector on single images, and then the controller on what the detector finds."""

    _OBS_MODE = "proprio"
    _plan: KeypointPlan

    @override
    def by_stage(self) -> dict[str, Callable[[Path], None]]:
        return super().by_stage() | {
            "images": self._render,
            "detector": self._train_detector,
            "detections": self._detect,
        }

    def _render(self, folder: Path) -> None:
        plan = self._plan
        summaries = self._store.summaries().values()
        episodes = [each.path for each in sorted(summaries, key=lambda each: each.id)]
        report = self._stages.report
        render_images(folder, episodes, plan.viewer, plan.detector, self._executor, report)

    def _train_detector(self, folder: Path) -> None:
        plan = self._plan
        for_training, held_out = image_files(self._out / "images")
        images = LabelledImages(for_training)
        detector = first_detector(plan, images.names)

        def report(step: int, loss: float) -> None:
            self._stages.report(step, plan.detector.steps, f", loss {loss:.3f}")

        self._stages.say(f"{len(images)} images, on the device {best_device()}")
        train_detector(detector, images, plan.detector, plan.seed, folder / "state.pt", report)
        detector.write(self._out / _DETECTOR_FILE)
        if held_out:
            for owner, result in accuracy(detector, LabelledImages(held_out)).items():
                self._stages.say(
                    f"in new rooms, it finds {result.found_share:.0%} of the points of {owner}, "
                    f"with a median error of {result.median_error_px:.1f} px"
                )

    def _detect(self, folder: Path) -> None:
        plan = self._plan
        episodes = [summary.path for summary in episodes_to_export(self._store, SUCCESSES)]
        fps = plan.demonstrations.control_hz
        detector = Detector.read(self._out / _DETECTOR_FILE).to(best_device())
        report = self._stages.report
        found = detections.detect(
            folder, episodes, fps, plan.viewer, detector, self._executor, report
        )
        found.write(self._out / "dataset" / detections.DATASET_FILE)

    @override
    def _controller_settings(self) -> Settings:
        names = Detector.read(self._out / _DETECTOR_FILE).names
        return {**self._plan.controller, "policy.keypoints": list(names)}

    @override
    def _finish(self, folder: Path) -> None:
        controller = self._plan.start or self._last_model
        write_checkpoint(folder, controller, Detector.read(self._out / _DETECTOR_FILE), self._plan)
