"""Compares the samples that a loader gave with the store that the export was made from."""

import json
from pathlib import Path
from typing import NamedTuple

import numpy as np

from mate_data import EpisodeStore
from mate_data.datasets.tables import Tables
from mate_data.eais.stored import DatasetWeights
from mate_data.exports.view import View, rendered

#: Normalising and undoing it in float32 changes a value by less than this.
TOLERANCE = 1e-4
#: The mean error of an image, out of 255, that compression and resizing may cause.
IMAGE_TOLERANCE = 6
#: How far the mean weight of the samples may be from the expected one, as a share of that.
WEIGHT_TOLERANCE = 0.1
LARGEST_NORMALISED = 10


class Frame(NamedTuple):
    episode: object
    agent: str
    tick: int
    instruction: str
    #: The index of its episode's last frame.
    last: int


class Truth:
    """Every frame of a LeRobot export, with its values taken from the store."""

    def __init__(self, store: Path, export: Path, eais_steps: int):
        episodes = EpisodeStore(store)
        self._description = json.loads((export / "mate.json").read_bytes())
        stride = 50 // self._description["control_hz"]
        self._frames = []
        states = []
        actions = []
        for line in (export / "meta/mate_episodes.jsonl").read_bytes().splitlines():
            record = json.loads(line)
            episode = episodes[record["mate_id"]]
            agent = record["agent"]
            ticks = range(0, len(episode), stride)
            instruction = record["provenance"]["drivers"][agent]["instruction"]
            last = len(self._frames) + len(ticks) - 1
            self._frames += [Frame(episode, agent, tick, instruction, last) for tick in ticks]
            states.append(episode.observations[agent]["agent_pos"][ticks])
            actions.append(episode.intended_actions[agent][ticks])
        self._states = np.concatenate(states)
        self._actions = np.concatenate(actions)
        self._weights = DatasetWeights(Tables(export), eais_steps).stored()

    def compare(self, file: Path) -> dict:
        """Returns figures for the samples in `file`, and the list of what is wrong with them."""
        samples = dict(np.load(file))
        offsets = np.arange(samples["actions"].shape[1])
        lasts = np.array([frame.last for frame in self._frames])
        chunks = self._actions[np.minimum(np.arange(len(lasts))[:, None] + offsets, lasts[:, None])]
        instructions = np.array([frame.instruction for frame in self._frames])

        errors = []
        matches = []
        for state, chunk, instruction in zip(
            samples["states"], samples["actions"], samples["instructions"], strict=True
        ):
            error = np.maximum(
                np.abs(self._states - state).max(axis=1), np.abs(chunks - chunk).max(axis=(1, 2))
            )
            error[instructions != instruction] = np.inf
            errors.append(error.min())
            matches.append(np.flatnonzero(error <= error.min()))  # starts can be equal
        image_errors = [
            min(self._image_error(index, images) for index in equal_frames)
            for images, equal_frames in zip(samples["images"], matches, strict=False)
        ]

        weights = self._weights
        is_weighted = file.stem == "eais"
        figures = {
            "samples": len(errors),
            "instructions": len(set(samples["instructions"])),
            "largest_error": float(max(errors)),
            "largest_image_error": float(max(image_errors)),
            "largest_normalised": float(samples["largest_normalised"].max()),
            "mean_weight": float(np.mean([weights[equal[0]] for equal in matches])),
            "expected_weight": float(np.average(weights, weights=weights if is_weighted else None)),
        }
        holds = {
            "values": figures["largest_error"] < TOLERANCE,
            "images": figures["largest_image_error"] < IMAGE_TOLERANCE,
            "normalisation": figures["largest_normalised"] < LARGEST_NORMALISED,
            "sampling": abs(figures["mean_weight"] / figures["expected_weight"] - 1)
            < WEIGHT_TOLERANCE,
        }
        return figures | {"wrong": [name for name, is_right in holds.items() if not is_right]}

    def _image_error(self, index: int, images: np.ndarray) -> float:
        frame = self._frames[index]
        cameras = self._description["cameras"]
        view = View(frame.agent, "pixels", cameras, self._description["image_size"])
        (seen,) = rendered(frame.episode, view.observation_configs(frame.episode), [frame.tick])
        expected = np.array([seen[frame.agent]["pixels"][camera] for camera in cameras], float)
        return np.abs(images - expected).mean(axis=(1, 2, 3)).max()
