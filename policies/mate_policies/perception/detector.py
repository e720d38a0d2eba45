"""The network that finds a task's keypoints: three stages of a ResNet-18, and a small decoder."""

import json
from collections import OrderedDict
from collections.abc import Sequence
from pathlib import Path
from typing import Self

import torch
from safetensors import safe_open
from safetensors.torch import load_file, save
from torch import Tensor, nn
from torch.nn import functional
from torchvision.models import resnet18
from typing_extensions import override

from mate_envs.base.arrays import Array
from mate_envs.base.errors import InputError
from mate_envs.base.files import replacing
from mate_policies.perception.heat_maps import FOUND, HeatMaps, Keypoints
from mate_policies.perception.pretrained import read_weights

#: The ResNet's fourth stage would quadruple the weights, and the third sees a whole small image.
_RESNET_PARTS = ("conv1", "bn1", "relu", "maxpool", "layer1", "layer2", "layer3")
#: These weights have one row for each keypoint.
_BY_KEYPOINT = ("scores.weight", "scores.bias", "absent")
_IMAGENET_MEAN = 0.45
_IMAGENET_STD = 0.225
_COARSE_CHANNELS = 128
_FINE_CHANNELS = 64
#: The first logit of being out of view. It is about as likely as all cells together.
_ABSENT_LOGIT = 7.0


class Detector(nn.Module):
    """Takes images to heat maps with one cell for each 4 by 4 pixels.

    Args:
        names: The name of each keypoint, such as `"bottle/top"`.

    Attributes:
        names: The same.
    """

    def __init__(self, names: Sequence[str]) -> None:
        super().__init__()
        self.names = list(names)
        resnet = resnet18()
        parts = OrderedDict((name, getattr(resnet, name)) for name in _RESNET_PARTS)
        self.backbone = nn.Sequential(parts)
        self.whole_image = nn.Linear(256, _COARSE_CHANNELS)
        self.coarse = _layer(256 + 2, _COARSE_CHANNELS, kernel=1)
        self.context = nn.ModuleList(
            _layer(_COARSE_CHANNELS, _COARSE_CHANNELS, dilation=dilation) for dilation in (1, 2)
        )
        self.from_middle = nn.Conv2d(128, _COARSE_CHANNELS, 1)
        self.middle = _layer(_COARSE_CHANNELS, _FINE_CHANNELS)
        self.from_fine = nn.Conv2d(64, _FINE_CHANNELS, 1)
        self.fine = _layer(_FINE_CHANNELS, _FINE_CHANNELS)
        self.scores = nn.Conv2d(_FINE_CHANNELS, len(names), 1)
        self.absent = nn.Parameter(torch.full((len(names), 1), _ABSENT_LOGIT))

    @override
    def forward(self, images: Tensor) -> HeatMaps:
        """Returns the heat maps of `images`, from 0 to 1, of shape (batch, 3, height, width)."""
        normalised = (images - _IMAGENET_MEAN) / _IMAGENET_STD
        fine = self.backbone[:-2](normalised.contiguous(memory_format=torch.channels_last))
        middle = self.backbone[-2](fine)
        coarse = self.backbone[-1](middle)

        # Which of several alike things is in view follows from the rest of the image.
        summary = self.whole_image(coarse.mean((2, 3)))
        hidden = self.coarse(_with_coordinates(coarse)) + summary[..., None, None]
        for layer in self.context:
            hidden = hidden + layer(hidden)
        hidden = self.middle(_enlarged(hidden, like=middle) + self.from_middle(middle))
        hidden = self.fine(_enlarged(hidden, like=fine) + self.from_fine(fine))
        return HeatMaps(self.scores(hidden), self.absent)

    @torch.no_grad()
    def find(self, images: Tensor) -> Keypoints:
        """Returns the keypoints in `images`, which are as for `forward`. It ends training mode."""
        self.eval()
        maps = self.forward(images)
        with torch.autocast(images.device.type, enabled=False):  # bfloat16 would round the places
            return maps.peaks()

    def locate(self, image: Array) -> dict[str, tuple[float, float] | None]:
        """Returns, by name, each keypoint's place in one uint8 `image`, or None if not found."""
        points, confidence = self.find(as_input(image[None], self.absent.device))
        places = zip(self.names, points[0].tolist(), confidence[0] >= FOUND, strict=True)
        return {name: (x, y) if is_found else None for name, (x, y), is_found in places}

    def load_backbone(self, source: str) -> None:
        """Take a ResNet-18's weights from `source`, a model on the Hub or a safetensors file."""
        weights = read_weights(source)
        used = {name: weights[name] for name in weights if name.startswith(_RESNET_PARTS)}
        try:
            self.backbone.load_state_dict(used)
        except RuntimeError as error:
            raise InputError(f"{source} does not hold the weights of a resnet18.") from error

    def begin_with(self, other: "Detector") -> None:
        """Take the weights of an `other` detector. Keypoints that it lacks keep their own."""
        shared = [name for name in self.names if name in other.names]
        mine = [self.names.index(name) for name in shared]
        theirs = [other.names.index(name) for name in shared]
        weights = self.state_dict()
        for name, values in other.state_dict().items():
            if name in _BY_KEYPOINT:
                weights[name][mine] = values[theirs]
            else:
                weights[name] = values
        self.load_state_dict(weights)

    def freeze_first_stage(self) -> None:
        """Let training change all but the first stage, the slowest and the most general."""
        self.requires_grad_(True)
        self.backbone[:-2].requires_grad_(False)

    @override
    def train(self, mode: bool = True) -> Self:
        """As in PyTorch, but a frozen first stage also keeps its statistics."""
        super().train(mode)
        if not next(self.backbone.parameters()).requires_grad:
            self.backbone[:-2].eval()
        return self

    def write(self, path: Path) -> None:
        """Write the weights and the names to the safetensors file `path`."""
        weights = {name: values.cpu().contiguous() for name, values in self.state_dict().items()}
        with replacing(path) as file:
            file.write(save(weights, {"names": json.dumps(self.names)}))

    @classmethod
    def read(cls, path: Path) -> "Detector":
        """Returns the detector that `write` has written to `path`."""
        with safe_open(path, "pt") as file:
            detector = cls(json.loads(file.metadata()["names"]))
        detector.load_state_dict(load_file(path))
        return detector


def best_device() -> torch.device:
    """Returns the GPU if there is one, and otherwise the CPU."""
    return torch.device("cuda" if torch.cuda.is_available() else "cpu")


def fast_precision(device: torch.device) -> torch.autocast:
    """Returns a context that computes in bfloat16, unless the `device` would be slow at that."""
    if device.type == "cuda":
        is_fast = torch.cuda.is_bf16_supported(including_emulation=False)
    else:
        is_fast = device.type == "cpu" and torch.cpu._is_avx512_bf16_supported()
    return torch.autocast(device.type, torch.bfloat16, enabled=is_fast)


def as_input(images: Array | Tensor, device: torch.device | str = "cpu") -> Tensor:
    """Returns uint8 `images` (batch, height, width, 3) as a detector on `device` takes them."""
    return torch.as_tensor(images, device=device).permute(0, 3, 1, 2) / 255


def _layer(inputs: int, outputs: int, kernel: int = 3, dilation: int = 1) -> nn.Module:
    padding = dilation * (kernel // 2)
    convolution = nn.Conv2d(inputs, outputs, kernel, padding=padding, dilation=dilation, bias=False)
    return nn.Sequential(convolution, nn.BatchNorm2d(outputs), nn.ReLU(inplace=True))


def _enlarged(features: Tensor, like: Tensor) -> Tensor:
    return functional.interpolate(features, like.shape[2:], mode="nearest-exact")


def _with_coordinates(features: Tensor) -> Tensor:
    """Adds each cell's x and y as channels: the camera is fixed, so a place says much."""
    count, _, height, width = features.shape
    xs = torch.linspace(-2, 2, width).expand(count, 1, height, width)
    ys = torch.linspace(-2, 2, height)[:, None].expand(count, 1, height, width)
    joined = torch.cat([features, xs.to(features), ys.to(features)], 1)
    return joined.contiguous(memory_format=torch.channels_last)
