"""Computes soft shadows on a rectangle, such as the floor, from the triangles in front of it."""

import numpy as np
from PIL import Image, ImageFilter

from mate_envs.base.arrays import Array
from mate_envs.base.compiled import compiled

_MOST_PIXELS = 320
#: Ambient occlusion at three scales: what is nearer than the first number (m) darkens the surface,
#: blurred by the second (m), by up to the third.
_SCALES = ((0.05, 0.015, 0.4), (0.3, 0.08, 0.3), (1.1, 0.28, 0.36))
_PENUMBRA_M = 0.02


@compiled
def _rasterise(triangles: Array, nearest: Array) -> None:
    """Lower each pixel of `nearest` to the z of the `triangles` over it. Their x, y are pixels."""
    rows, columns = nearest.shape
    for index in range(len(triangles)):
        ax, ay, az = triangles[index, 0]
        bx, by, bz = triangles[index, 1]
        cx, cy, cz = triangles[index, 2]
        area = (bx - ax) * (cy - ay) - (cx - ax) * (by - ay)
        if abs(area) < 1e-6:
            continue
        first_row = max(0, int(np.ceil(min(ay, by, cy))))
        last_row = min(rows - 1, int(np.floor(max(ay, by, cy))))
        first_column = max(0, int(np.ceil(min(ax, bx, cx))))
        last_column = min(columns - 1, int(np.floor(max(ax, bx, cx))))
        for y in range(first_row, last_row + 1):
            for x in range(first_column, last_column + 1):
                b_weight = ((x - ax) * (cy - ay) - (cx - ax) * (y - ay)) / area
                c_weight = ((bx - ax) * (y - ay) - (x - ax) * (by - ay)) / area
                if b_weight >= 0 and c_weight >= 0 and b_weight + c_weight <= 1:
                    z = az + b_weight * (bz - az) + c_weight * (cz - az)
                    if z > -0.01:
                        nearest[y, x] = min(nearest[y, x], z)


class ShadowImage:
    """How much light reaches each point of a rectangle.

    In the rectangle's frame, x is to the right in the image, y is up, and z points away from the
    surface. The origin is its middle.

    Args:
        size_m: The rectangle's width and height.
        pixel_m: The size of a pixel. A large rectangle gets larger ones.
    """

    def __init__(self, size_m: tuple[float, float], pixel_m: float) -> None:
        self._pixel_m = max(pixel_m, max(size_m) / _MOST_PIXELS)
        columns, rows = np.ceil(np.divide(size_m, self._pixel_m)).astype(int)
        self._to_pixels = np.array([columns / size_m[0], -rows / size_m[1], 1])
        self._middle = np.array([(columns - 1) / 2, (rows - 1) / 2, 0])
        self._light = np.ones((rows, columns), np.float32)

    def _nearest(self, triangles: Array) -> Array:
        nearest = np.full(self._light.shape, np.inf)
        _rasterise(np.ascontiguousarray(triangles * self._to_pixels + self._middle), nearest)
        return nearest

    def _darken(self, covered: Array, blur_m: float, strength: float) -> None:
        image = Image.fromarray(covered.astype(np.uint8) * 255)
        blurred = image.filter(ImageFilter.GaussianBlur(blur_m / self._pixel_m))
        self._light *= 1 - np.asarray(blurred) * np.float32(strength / 255)

    def add_ambient_occlusion(self, triangles: Array) -> None:
        """Darken the surface near the `triangles`, which have the shape (n, 3, 3)."""
        nearest = self._nearest(triangles)
        for distance_m, blur_m, strength in _SCALES:
            self._darken(nearest < distance_m, blur_m, strength)

    def add_corners(self, reach_m: float, strength: float) -> None:
        """Darken the edges, where walls meet the surface, by `strength`, over about `reach_m`."""
        for axis, count in enumerate(self._light.shape):
            from_edge_m = self._pixel_m * np.minimum(np.arange(count), np.arange(count)[::-1])
            light = 1 - strength * np.exp(-from_edge_m / reach_m, dtype=np.float32)
            self._light *= np.expand_dims(light, 1 - axis)

    def add_cast_shadows(self, triangles: Array, direction: Array, strength: float) -> None:
        """Add the shadows of a light from far away.

        Args:
            triangles: What casts them, of shape (n, 3, 3).
            direction: Along which the light shines. Its z is negative.
            strength: The share of the light that a shadow takes away.
        """
        slant = direction * (1, 1, 0) / -direction[2]
        projected = triangles + triangles[..., 2:] * slant
        self._darken(np.isfinite(self._nearest(projected)), _PENUMBRA_M, strength)

    def pixels(self) -> Array:
        """Returns a black RGBA image that is as opaque as the shadow is dark."""
        pixels = np.zeros((*self._light.shape, 4), np.uint8)
        pixels[..., 3] = 255 * (1 - self._light)
        return pixels
