"""The file `features.json`, from which `tfds` learns how to decode a record."""

import json
from collections import defaultdict
from collections.abc import Mapping

from mate_data.datasets.tables import Feature
from mate_envs.base.json_types import JsonObject

_CLASSES = "tensorflow_datasets.core.features"


def schema(features: Mapping[str, Feature]) -> JsonObject:
    """Returns the file's content for these `features`, by name. A `/` in a name nests them."""
    entries: JsonObject = {}
    groups: dict[str, dict[str, Feature]] = defaultdict(dict)
    for name, feature in features.items():
        group, separator, inner_name = name.partition("/")
        if separator:
            groups[group][inner_name] = feature
        else:
            entries[name] = _leaf(feature)
    for group, inner in groups.items():
        entries[group] = _steps(schema(inner)) if group == "steps" else schema(inner)
    return _typed("features_dict.FeaturesDict", featuresDict={"features": entries})


def _steps(step: JsonObject) -> JsonObject:
    return _typed("dataset_feature.Dataset", sequence={"feature": step, "length": "-1"})


def _leaf(feature: Feature) -> JsonObject:
    dtype = feature["dtype"]
    shape: JsonObject = {"dimensions": [str(size) for size in feature["shape"]]}
    if dtype == "string":
        text = _typed("text_feature.Text", text={})
        return text | {"description": json.dumps(feature["info"])} if "info" in feature else text
    if dtype == "video":
        is_depth = feature["shape"][-1] == 1
        dtype, encoding = ("uint16", "png") if is_depth else ("uint8", "jpeg")
        image: JsonObject = {"shape": shape, "dtype": dtype, "encodingFormat": encoding}
        return _typed("image_feature.Image", image=image)
    if tuple(feature["shape"]) == (1,):
        return _typed("scalar.Scalar", tensor={"shape": {}, "dtype": dtype, "encoding": "none"})
    tensor: JsonObject = {"shape": shape, "dtype": dtype, "encoding": "none"}
    described = _typed("tensor_feature.Tensor", tensor=tensor)
    return described | {"description": ", ".join(feature.get("names") or [])}


def _typed(class_name: str, **content: JsonObject) -> JsonObject:
    return {"pythonClassName": f"{_CLASSES}.{class_name}", **content}
