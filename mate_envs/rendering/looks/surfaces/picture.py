"""A picture that is stretched once over a face, such as a poster."""

import functools
from collections.abc import Callable, Sequence

import numpy as np
from PIL import Image, ImageDraw, ImageFont

from mate_envs.rendering.looks.modelling.material import Texture
from mate_envs.rendering.looks.sampler import Rgb, Sampler
from mate_envs.rendering.looks.surfaces.colours import with_mean

#: The left, top, right and bottom of a rectangle, as shares of a picture's width and height.
Box = tuple[float, float, float, float]
Point = tuple[float, float]
WHOLE = (0, 0, 1, 1)
_LETTER_PX = 32


def _bytes(colour: Rgb) -> tuple[int, ...]:
    return tuple(round(255 * channel) for channel in colour)


@functools.lru_cache(maxsize=64)
def _letter(letter: str) -> Image.Image:
    font = ImageFont.load_default(_LETTER_PX)
    mask = Image.new("L", (round(font.getlength(letter)) + 1, _LETTER_PX + 2))
    pen = ImageDraw.Draw(mask)
    # The only font that Pillow has is thin. Three prints side by side make it bold.
    for x in range(3):
        pen.text((x - 1, -3), letter, fill=255, font=font)
    return mask


class Picture:
    """A canvas. (0, 0) is its top left corner and (1, 1) its bottom right.

    Args:
        size_px: Its width and height.
        background: Its colour.
    """

    def __init__(self, size_px: tuple[int, int], background: Rgb) -> None:
        self._image = Image.new("RGB", size_px, _bytes(background))
        self._pen = ImageDraw.Draw(self._image)

    def _pixels(self, box: Box) -> tuple[int, int, int, int]:
        width, height = self._image.size
        left = round(box[0] * width)
        top = round(box[1] * height)
        right = max(round(box[2] * width), left + 1)
        bottom = max(round(box[3] * height), top + 1)
        return left, top, right, bottom

    def _points(self, points: Sequence[Point]) -> list[Point]:
        return [(x * self._image.width, y * self._image.height) for x, y in points]

    def rectangle(self, box: Box, colour: Rgb) -> None:
        """Fill the `box` with the `colour`."""
        self._image.paste(_bytes(colour), self._pixels(box))

    def disc(self, centre: Point, radius: float, colour: Rgb) -> None:
        """Add a disc of that `colour` at `centre`. Its `radius` is a share of the height."""
        x, y = centre
        half_width = radius * self._image.height / self._image.width
        box = (x - half_width, y - radius, x + half_width, y + radius)
        self._pen.ellipse(self._pixels(box), _bytes(colour))

    def polygon(self, corners: Sequence[Point], colour: Rgb) -> None:
        """Fill the polygon with these `corners` with the `colour`."""
        self._pen.polygon(self._points(corners), _bytes(colour))

    def line(self, points: Sequence[Point], colour: Rgb, width_px: int = 1) -> None:
        """Add a line of that `colour` and `width_px` through the `points`."""
        self._pen.line(self._points(points), _bytes(colour), width_px)

    def gradient(self, box: Box, upper: Rgb, lower: Rgb) -> None:
        """Fill the `box` with colours that go from `upper` at its top to `lower` at its bottom."""
        left, top, right, bottom = self._pixels(box)
        column = (255 * np.linspace(upper, lower, bottom - top)).astype(np.uint8)[:, None]
        size = (right - left, bottom - top)
        self._image.paste(
            Image.fromarray(column).resize(size, Image.Resampling.NEAREST), (left, top)
        )

    def text(self, words: str, box: Box, colour: Rgb) -> None:
        """Write the `words` in that `colour`, stretched to fill the `box`."""
        letters = [_letter(letter) for letter in words]
        mask = Image.new("L", (sum(letter.width for letter in letters), letters[0].height))
        x = 0
        for letter in letters:
            mask.paste(letter, (x, 0))
            x += letter.width
        left, top, right, bottom = self._pixels(box)
        mask = mask.resize((right - left, bottom - top), Image.Resampling.BILINEAR)
        self._image.paste(_bytes(colour), (left, top), mask)

    def texture(self, mean: Rgb | None = None) -> Texture:
        """Returns the picture as a texture, tinted to the colour `mean` if that is given."""
        image = self._image
        if mean is not None:
            levels = np.linspace((0, 0, 0), (1, 1, 1), 256)
            counts = np.reshape(image.histogram(), (3, 256)).T
            table = np.rint(255 * with_mean(levels, counts, mean)).astype(int)
            image = image.point(table.T.ravel().tolist())
        return Texture(np.asarray(image))


#: Samples a picture with a main colour.
PictureFamily = Callable[[Sampler, Rgb], Picture]
