"""An episode as the features of one RLDS record, and back.

A feature's name is its path in the nested dict that `tfds` gives, with `/` between the parts.
"""

import io
from collections import defaultdict
from collections.abc import Mapping

import numpy as np
from PIL import Image

from mate_data.datasets.tables import DEPTH, IMAGES, Feature
from mate_data.exports.depth import depth_mm
from mate_data.exports.frame_format import LastFrame
from mate_data.exports.frames import Frames
from mate_data.exports.rlds.tfrecord import Values
from mate_envs.base.arrays import Array

STEPS = "steps/"
METADATA = "episode_metadata/"
INSTRUCTION = f"{STEPS}language_instruction"
#: What a record has beside the keys of a LeRobot export.
OWN_FEATURES = {
    INSTRUCTION: Feature(dtype="string", shape=(1,)),
    f"{STEPS}is_first": Feature(dtype="bool", shape=(1,)),
    f"{STEPS}is_terminal": Feature(dtype="bool", shape=(1,)),
    f"{STEPS}discount": Feature(dtype="float32", shape=(1,)),
}
#: OpenVLA-OFT's server compresses the images that it is sent with this quality too.
_JPEG_QUALITY = 95
_RENAMED = {
    "next.reward": f"{STEPS}reward",
    "next.done": f"{STEPS}is_last",
    "next.success": f"{STEPS}success",
    "provenance.tick": f"{STEPS}tick",
}


def rlds_name(key: str) -> str:
    """Returns the name of the feature that holds the `key` of a LeRobot export."""
    if key in _RENAMED:
        return _RENAMED[key]
    if key.startswith(IMAGES):
        name = key.removeprefix(IMAGES)
        return f"{STEPS}observation/{name if name.startswith(DEPTH) else f'image_{name}'}"
    group, *rest = key.split(".")
    if group == "provenance":
        return METADATA + "_".join(rest)
    return STEPS + "/".join([group, "_".join(rest)] if rest else [group])


def record_of(frames: Frames) -> dict[str, Values]:
    """Returns the features of the episode `frames`, by name. This renders its images."""
    count = len(frames.ticks)
    is_terminal = frames.columns["next.done"].values & frames.episode.terminated
    record: dict[str, Values] = {
        INSTRUCTION: [frames.task.encode()] * count,
        f"{STEPS}is_first": np.arange(count) == 0,
        f"{STEPS}is_terminal": is_terminal,
        f"{STEPS}discount": np.ones(count, np.float32),
    }
    for key, column in frames.columns.items():
        record[rlds_name(key)] = column.values
    for key, text in frames.texts.items():
        record[rlds_name(key)] = [text.encode()]

    files = defaultdict(list)
    matrices = defaultdict(list)
    for cameras in frames.camera_values(frames.ticks.tolist()):
        for key, image in cameras.images.items():
            files[rlds_name(key)].append(_image_file(image))
        for key, label in cameras.labels.items():
            if isinstance(label, str):
                files[rlds_name(key)].append(label.encode())
            else:
                matrices[rlds_name(key)].append(label)
    return record | files | {name: np.stack(values) for name, values in matrices.items()}


def last_frame(record: Mapping[str, Values], features: Mapping[str, Feature]) -> LastFrame:
    """Returns the end of the episode in `record`, by the keys of `features`."""
    values = {}
    for key, feature in features.items():
        stored = record[rlds_name(key)]
        if feature["dtype"] == "video":
            values[key] = np.atleast_3d(np.asarray(Image.open(io.BytesIO(stored[-1]))))
        elif feature["dtype"] == "string":
            values[key] = np.asarray(stored[-1].decode())
        else:
            values[key] = np.reshape(stored, (-1, *feature["shape"]))[-1]
    instructions = record[INSTRUCTION]
    return LastFrame(len(instructions), instructions[-1].decode(), values)


def _image_file(image: Array) -> bytes:
    """Colours become a JPEG file, and depth a 16-bit PNG file in millimetres."""
    file = io.BytesIO()
    if image.dtype == np.uint8:
        Image.fromarray(image).save(file, "JPEG", quality=_JPEG_QUALITY)
    else:
        Image.fromarray(np.rint(depth_mm(image[..., 0])).astype(np.uint16)).save(file, "PNG")
    return file.getvalue()
