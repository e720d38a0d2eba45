"""Runs the stages that lead from a task to a keypoint policy, or resumes them."""

import logging
import shutil
from collections import Counter
from collections.abc import Callable
from pathlib import Path

from mate_data.exports.episodes import episodes_to_export
from mate_data.exports.to_lerobot import export_lerobot
from mate_data.exports.view import View
from mate_data.jobs.executor import Executor
from mate_data.recording.collect import collect_each
from mate_data.store.episode_store import EpisodeStore
from mate_data.store.locks import lock_beside, locked
from mate_data.store.selection import Selection
from mate_envs.base.errors import MateError
from mate_policies.perception import detections
from mate_policies.perception.detector import Detector, best_device
from mate_policies.perception.images import (
    LabelledImages,
    image_files,
    render_images,
)
from mate_policies.perception.training import accuracy, train_detector
from mate_policies.pipeline.checkpoint import first_detector, write_checkpoint
from mate_policies.pipeline.checks import check
from mate_policies.pipeline.plan import MODEL, Plan, stage_settings
from mate_policies.pipeline.stages import Stages
from mate_policies.training import run as lerobot_run

_DETECTOR_FILE = "detector/detector.safetensors"
_SUCCESSES = Selection(outcome="success")


def train(plan: Plan, out: Path, executor: Executor) -> Path:
    """Make a policy. If the run is stopped, the same call resumes it.

    Args:
        plan: What to make.
        out: The run's folder.
        executor: The processes on this machine that simulate and render.

    Returns:
        The folder of the policy.
    """
    check(plan, out)
    with locked(out, lock_beside(out)):
        settings = stage_settings(plan)
        stages = Stages(out, settings)
        with stages.logging_to_file() as log:
            work = _Run(plan, stages, executor, log).work_by_stage()
            for name in settings:
                if not stages.is_done(name):
                    with stages.running(name) as folder:
                        work[name](folder)
    return out / MODEL


class _Run:
    """The work of each stage. A stage reads what it needs from the folders of earlier ones."""

    def __init__(
        self, plan: Plan, stages: Stages, executor: Executor, log: logging.Handler
    ) -> None:
        self._plan = plan
        self._stages = stages
        self._out = stages.folder
        self._executor = executor
        self._log = log
        self._store = EpisodeStore(self._out / "episodes")

    def work_by_stage(self) -> dict[str, Callable[[Path], None]]:
        return {
            "episodes": self._collect,
            "dataset": self._export,
            "images": self._render,
            "detector": self._train_detector,
            "detections": self._detect,
            "controller": self._train_controller,
            MODEL: self._join,
        }

    def _collect(self, folder: Path) -> None:
        plan = self._plan
        if ignored := plan.demonstrations.ignored_options(plan.entry):
            self._stages.say(f"the task has no {', '.join(ignored)} to vary")
        wanted = plan.demonstrations.wanted(plan.entry, plan.viewer.agent, plan.options)
        outcomes: Counter[str] = Counter()
        for outcome in collect_each(wanted, EpisodeStore(folder), self._executor):
            outcomes["success" if outcome.success else outcome.failure] += 1
            self._stages.report(outcomes.total(), plan.demonstrations.episodes)
        counts = ", ".join(f"{count} {kind}" for kind, count in outcomes.most_common())
        if not outcomes["success"]:
            raise MateError(f"The experts never succeeded, so there is nothing to learn: {counts}.")
        self._stages.say(counts)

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

    def _export(self, folder: Path) -> None:
        view = View(self._plan.viewer.agent, "proprio")
        fps = self._plan.demonstrations.control_hz
        report = self._stages.report
        # The export may be there already, if the run stopped just after it.
        export_lerobot(
            self._store,
            folder,
            view,
            _SUCCESSES,
            fps,
            overwrite=True,
            report=report,
            executor=self._executor,
        )

    def _detect(self, folder: Path) -> None:
        plan = self._plan
        episodes = [summary.path for summary in episodes_to_export(self._store, _SUCCESSES)]
        fps = plan.demonstrations.control_hz
        detector = Detector.read(self._out / _DETECTOR_FILE).to(best_device())
        report = self._stages.report
        found = detections.detect(
            folder, episodes, fps, plan.viewer, detector, self._executor, report
        )
        found.write(self._out / "dataset" / detections.DATASET_FILE)

    def _train_controller(self, folder: Path) -> None:
        if not (folder / "checkpoints/last").exists():  # it was stopped before or while it saved
            shutil.rmtree(folder, ignore_errors=True)
        names = Detector.read(self._out / _DETECTOR_FILE).names
        settings = {**self._plan.controller, "policy.keypoints": list(names)}
        lerobot_run.train(lerobot_run.complete(settings, self._out / "dataset"), folder, self._log)

    def _join(self, folder: Path) -> None:
        controller = self._plan.start or self._out / "controller/checkpoints/last" / MODEL
        write_checkpoint(folder, controller, Detector.read(self._out / _DETECTOR_FILE), self._plan)
