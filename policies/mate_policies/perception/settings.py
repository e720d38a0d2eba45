"""How much a detector trains, and on what."""

from dataclasses import dataclass

from mate_envs.base.errors import InputError, unknown
from mate_envs.base.options import flag, number, whole_number
from mate_envs.robot import g1

_MAX_COUNT = 10**7


@dataclass(frozen=True)
class DetectorSettings:
    """The table `[detector]` of a recipe.

    Attributes:
        camera: The one camera that the policy has. By default, the role's widest on the head.
        image_size: The width of the 4:3 image in pixels.
        rooms: How many rooms are rendered for its training.
        images_per_room: A new room costs about as much as 50 images.
        backbone: A ResNet-18 on the Hub or in a safetensors file, or `""` for random weights.
        pretrained: In place of `backbone`: a keypoint policy of any task, whose detector it
            begins with.
        augment: Whether the images are distorted anew each time that they are used.
        steps: How many batches it trains on.
        batch_size: The images in a batch.
        learning_rate: The highest learning rate.
    """

    camera: str = ""
    image_size: int = 160
    rooms: int = 3000
    images_per_room: int = 25
    backbone: str = ""
    pretrained: str = ""
    augment: bool = True
    steps: int = 6000
    batch_size: int = 32
    learning_rate: float = 1.2e-3

    def __post_init__(self) -> None:
        if not isinstance(self.camera, str) or self.camera not in ("", *g1.CAMERAS):
            raise unknown("detector.camera", self.camera, g1.CAMERAS)
        width = whole_number("detector.image_size", self.image_size, 64, 640)
        if width % 16:
            raise InputError(f"detector.image_size must be a multiple of 16, not {width}.")
        whole_number("detector.rooms", self.rooms, 1, _MAX_COUNT)
        whole_number("detector.images_per_room", self.images_per_room, 1, 1000)
        for name, text in (("backbone", self.backbone), ("pretrained", self.pretrained)):
            if not isinstance(text, str):
                raise InputError(f"detector.{name} must be text, not {text!r}.")
        flag("detector.augment", self.augment)
        whole_number("detector.steps", self.steps, 1, _MAX_COUNT)
        whole_number("detector.batch_size", self.batch_size, 2, 4096)
        number("detector.learning_rate", self.learning_rate, 0, 1)

    @property
    def image_shape(self) -> tuple[int, int]:
        """The height and the width of the image in pixels."""
        return self.image_size * 3 // 4, self.image_size
