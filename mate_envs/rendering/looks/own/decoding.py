"""Reads a photograph as cameras, phones and editors save it."""

import contextlib
import io
import warnings
from pathlib import Path

import numpy as np
from PIL import Image, ImageCms, ImageOps, UnidentifiedImageError

from mate_envs.base.errors import InputError

MAX_PIXELS = 110_000_000
SUFFIXES = (".jpg", ".jpeg", ".jfif", ".png", ".webp", ".tif", ".tiff", ".bmp", ".gif")
#: Photographs that Pillow cannot read.
OTHER_SUFFIXES = (".heic", ".heif", ".avif", ".jxl", ".dng", ".cr2", ".cr3", ".nef", ".arw")
#: Pillow's other formats include some that start another program.
_FORMATS = ("JPEG", "PNG", "WEBP", "TIFF", "BMP", "GIF")
_SAVE_AS_JPEG = (
    "Export it as JPEG or PNG. An iPhone saves JPEG with Settings > Camera > Formats > "
    "Most Compatible."
)


def _check_format(path: Path) -> None:
    with path.open("rb") as file:
        start = file.read(32)
    if path.suffix.lower() in OTHER_SUFFIXES or start[4:8] == b"ftyp":
        kind = "HEIC" if start[8:12] in (b"heic", b"heix", b"mif1") else path.suffix[1:].upper()
        raise InputError(f"{path} is a {kind} file, which MATE cannot read. {_SAVE_AS_JPEG}")
    if start.startswith(b"version https://git-lfs"):
        raise InputError(f"{path} is only a pointer of Git LFS. Run `git lfs pull`.")


def _eight_bit(image: Image.Image) -> Image.Image:
    """Pillow would clip deep greyscale to white."""
    if image.mode != "F" and not image.mode.startswith("I"):
        return image
    white = 1 if image.mode == "F" else 65535
    levels = np.nan_to_num(np.asarray(image, np.float32) * (255 / white))
    return Image.fromarray(levels.clip(0, 255).round().astype(np.uint8))


def _opaque(image: Image.Image, path: Path) -> Image.Image:
    """What is transparent gets the mean colour of the rest."""
    pixels = np.asarray(image, np.float32)
    colours = pixels[..., :3]
    opacity = pixels[..., 3:] / 255
    if not opacity.any():
        raise InputError(f"{path} is transparent everywhere.")
    mean = (colours * opacity).sum(axis=(0, 1), dtype=float) / opacity.sum(dtype=float)
    return Image.fromarray((mean + opacity * (colours - mean)).round().astype(np.uint8))


def _srgb(image: Image.Image, profile: bytes | None) -> Image.Image:
    """Phones save wider colours than sRGB. A damaged profile is ignored, as viewers do."""
    converted = None
    if profile:
        with contextlib.suppress(ImageCms.PyCMSError):
            srgb = ImageCms.createProfile("sRGB")
            converted = ImageCms.profileToProfile(
                image, io.BytesIO(profile), srgb, outputMode="RGB"
            )
    return converted or image.convert("RGB")


def _decode(path: Path, longest_px: int) -> Image.Image:
    with Image.open(path, formats=_FORMATS) as original:
        if original.width * original.height > MAX_PIXELS:
            raise Image.DecompressionBombError
        scale = longest_px / max(original.size)
        width, height = (max(1, round(scale * side)) for side in original.size)
        original.draft(None, (width, height))  # a JPEG is then decoded at up to an eighth
        profile = original.info.get("icc_profile")
        original.load()
        image = _eight_bit(ImageOps.exif_transpose(original))
    if image.has_transparency_data:
        image = image.convert("RGBA")
    elif image.mode != "CMYK":
        image = image.convert("RGB")
    image.thumbnail((longest_px, longest_px), Image.Resampling.LANCZOS)
    return _srgb(_opaque(image, path) if image.mode == "RGBA" else image, profile)


def decode(path: Path, longest_px: int) -> Image.Image:
    """Read a photograph.

    Args:
        path: Its file.
        longest_px: The longest side to which it is scaled down.

    Returns:
        The photograph in sRGB, upright and opaque.

    Raises:
        InputError: It cannot be used. The message names the file and the cause.
    """
    try:
        _check_format(path)
        with warnings.catch_warnings():
            # Pillow warns of sizes within our limit, and of faulty metadata.
            warnings.simplefilter("ignore")
            return _decode(path, longest_px)
    except InputError:
        raise
    except Image.DecompressionBombError:
        raise InputError(
            f"{path} has more than the limit of {MAX_PIXELS // 10**6} megapixels. Scale it down."
        ) from None
    except UnidentifiedImageError:
        raise InputError(
            f"{path} is not an image, or its start is damaged. MATE reads {', '.join(_FORMATS)}."
        ) from None
    except (OSError, SyntaxError, ValueError, EOFError) as error:
        raise InputError(f"{path} is damaged or cut short ({error}). Copy it again.") from error
