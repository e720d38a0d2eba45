"""What the three scripts in this folder share. They run in the projects' environments."""

import argparse
import io
import json
import sys
import time
import urllib.request
from pathlib import Path
from typing import NamedTuple

import numpy as np
from PIL import Image

EXAMPLES = Path(__file__).parents[3] / "examples"
EAIS_STEPS = 4
SAMPLES = 1000
#: The first samples also keep their images.
SAMPLES_WITH_IMAGES = 30


class Sample(NamedTuple):
    """What a loader gave, taken back to physical units and the export's image size."""

    state: np.ndarray
    actions: np.ndarray
    images: list
    instruction: str
    largest_normalised: float


def use_example(name):
    sys.path.insert(0, str(EXAMPLES / name))


def arguments():
    parser = argparse.ArgumentParser()
    parser.add_argument("job", choices=["samples", "serve"])
    parser.add_argument("dataset", type=Path)
    parser.add_argument("--out", type=Path)
    parser.add_argument("--port", type=int)
    parser.add_argument("--reference", help="The URL of the reference policy.")
    parser.add_argument("--first-call-s", type=float, default=0)
    return parser.parse_args()


def image_size(dataset):
    return json.loads((dataset / "mate.json").read_bytes())["image_size"]


def resized(image, size):
    height, width = size
    return np.asarray(Image.fromarray(np.asarray(image)).resize((width, height), Image.LANCZOS))


def save(samples, path):
    """Takes `SAMPLES` from an iterator."""
    taken = [next(samples) for _ in range(SAMPLES)]
    np.savez(
        path,
        states=[sample.state for sample in taken],
        actions=[sample.actions for sample in taken],
        images=[sample.images for sample in taken[:SAMPLES_WITH_IMAGES]],
        instructions=[sample.instruction for sample in taken],
        largest_normalised=[sample.largest_normalised for sample in taken],
    )


class Reference:
    """The reference policy, which runs in MATE's environment."""

    def __init__(self, options):
        self._url = options.reference
        self._delay_s = options.first_call_s
        self._size = image_size(options.dataset)
        self._opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))

    def chunk(self, state, image, instruction, length):
        """Returns `length` actions. The first call is as slow as one that compiles a model."""
        time.sleep(self._delay_s)
        self._delay_s = 0
        request = io.BytesIO()
        np.savez(request, state=state, image=resized(image, self._size), instruction=instruction)
        with self._opener.open(self._url, request.getvalue()) as answer:
            actions = np.load(io.BytesIO(answer.read()))
        return actions[np.minimum(np.arange(length), len(actions) - 1)]
