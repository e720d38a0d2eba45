"""The option `look` as a dict or a file, and the user's photographs."""

import hashlib
import json
import os
import pickle
import shutil
from pathlib import Path

import numpy as np
import pytest
from PIL import ExifTags, Image, ImageCms

from mate_envs.base.errors import InputError
from mate_envs.rendering.looks import surfaces
from mate_envs.rendering.looks.look import Look
from mate_envs.rendering.looks.option import LookConfig, look_config
from mate_envs.rendering.looks.own import decoding, photos

pytestmark = pytest.mark.usefixtures("own_cache")

BRICK = (180, 70, 40)
HEIC = b"\x00\x00\x00\x18ftypheic" + bytes(100)


@pytest.fixture(autouse=True)
def nothing_decoded_yet():
    photos._tile.cache_clear()


def photo(name, colour=BRICK, size=(160, 120)):
    Path(name).parent.mkdir(parents=True, exist_ok=True)
    Image.new("RGB", size, colour).save(name)
    return name


def floor_texture(value, seed=0):
    config = value if isinstance(value, LookConfig) else look_config({"floor": value})
    return surfaces.floor(Look(config, None, seed)).texture


def floor_colour(value, seed=0):
    return floor_texture(value, seed).pixels.mean(axis=(0, 1))


def test_a_dict_starts_from_random_and_has_the_record_of_an_equal_name():
    assert look_config({}) == look_config("random")
    assert look_config({"base": "lab", "floor": None}).record() == "lab"
    assert look_config({"base": "plain"}).is_plain
    assert not look_config({"base": "plain", "clutter": 0}).is_plain


def test_a_look_is_the_same_as_a_dict_as_text_and_as_a_file():
    photo("my läb/photos/floor.jpg")
    entries = {"base": "lab", "floor": "photos/floor.jpg", "walls": [1, 0.5, 0], "clutter": 3}
    toml = "".join(f"{key} = {json.dumps(value)}\r\n" for key, value in entries.items())
    Path("my läb/look.toml").write_text(toml, "utf-8-sig")
    Path("my läb/LOOK.JSON").write_text(json.dumps(entries), "utf-16")
    from_here = {**entries, "floor": "my läb/photos/floor.jpg"}
    with_objects = {**from_here, "floor": Path(from_here["floor"]), "walls": np.array([1, 0.5, 0])}
    forms = [with_objects, json.dumps(from_here), "my läb/look.toml", Path("my läb/LOOK.JSON")]
    configs = [look_config(form) for form in forms]
    assert {*configs, pickle.loads(pickle.dumps(configs[0]))} == {look_config(from_here)}


def test_a_look_file_from_windows_works_or_says_what_to_change():
    expected = look_config({"floor": photo("photos/Floor.JPG")})
    Path("look.toml").write_text("floor = 'photos\\Floor.JPG'\r\n", "utf-16")
    assert look_config("look.toml") == expected
    for typed, advice in [
        ("photos\\Floor.JPG", "write / in place of"),
        ("C:\\Users\\me\\Floor.JPG", "write / in place of"),
        ("photos\\floor.jpg", "so write / instead"),
        ("photos/floor.jpg", "Did you mean 'Floor.JPG'"),
    ]:
        Path("look.toml").write_text(f'floor = "{typed}"')
        with pytest.raises(InputError, match=advice):
            look_config("look.toml")


def test_the_record_has_names_and_hashes_but_no_folder(tmp_path):
    file = Path(photo("secret/floor.png"))
    record = look_config({"floor": tmp_path / "secret", "tables": (0, 0, 0.5)}).record()
    files = [{"name": "floor.png", "sha256": hashlib.sha256(file.read_bytes()).hexdigest()}]
    assert json.loads(json.dumps(record)) == {
        "base": "random",
        "floor": {"files": files, "size_m": 2.0},
        "tables": [0, 0, 0.5],
    }
    with pytest.raises(InputError, match="is a record"):
        look_config(record)


def test_the_record_of_many_files_is_short_and_changes_with_each():
    for number in range(21):
        photo(f"many/{number}.png")
    before = look_config({"floor": "many"}).record()
    photo("many/20.png", (0, 0, 0))
    assert look_config({"floor": "many"}).record() != before
    assert len(json.dumps(before)) < 200


@pytest.mark.parametrize(
    ("look", "message"),
    [
        ("kitchn", "Did you mean 'kitchen'"),
        (None, "Unknown look"),
        (["kitchen", "lab"], "Give one look"),
        ('{"tables": "photos\\tables"}', "A backslash changed the letter"),
        ('{"walls": "photos\\walls"}', "write / in place of"),
        ({"floor": "C:\\Users\\me\\floor.jpg"}, "no C:/Users/me/floor.jpg on this machine"),
        ({"wall": (1, 1, 1)}, "Did you mean 'walls'"),
        ({"base": ["lab"]}, "Unknown base"),
        ({"floor": (255, 51, 0)}, r"write \[1.0, 0.2, 0.0\]"),
        ({"floor": (1, 1, 1, 1)}, "red, green and blue"),
        ({"floor": (float("nan"), 0, 0)}, "from 0 to 1"),
        ({"floor": (-0.1, 0, 0)}, "from 0 to 1"),
        ({"floor": 0.5}, "must be an image file"),
        ({"floor": ""}, "must be an image file"),
        ({"floor": "x" * 5000}, "there is no"),
        ({"floor": "nul\0.jpg"}, "there is no"),
        ({"tables": "lost.jpg"}, "there is no .*lost.jpg"),
        ({"walls": "."}, "holds no image"),
        ({"floor": {"path": ".", "size": 1}}, "Did you mean 'size_m'"),
        ({"floor": {"path": ".", "size_m": 0}}, "size_m .* from 0.05"),
        ({"floor": {"size_m": 1}}, 'lacks the key "path"'),
        ({"furniture": "."}, "holds no model"),
        ({"furniture": {"path": ".", "unit": "feet"}}, "Unknown unit"),
        ({"clutter": -1}, "whole number"),
        ({"clutter": True}, "whole number"),
        ("{'base': 'lab'}", "not valid JSON"),
        ('{"base": "lab", "base": "ward"}', "'base' is given twice"),
        ("lost.toml", "lost.toml cannot be read"),
    ],
    ids=lambda value: str(value)[:30],
)
def test_a_wrong_look_is_refused_with_its_cause(look, message):
    with pytest.raises(InputError, match=message):
        look_config(look)


def test_a_phones_photograph_is_turned_upright_and_decoded_once(monkeypatch):
    image = Image.new("RGB", (8000, 6000), (200, 40, 40))
    image.paste((40, 40, 200), (4000, 0, 8000, 6000))
    exif = Image.Exif()
    exif[ExifTags.Base.Orientation] = 6  # the left side is the top
    image.save("IMG_0001.JPG", exif=exif)
    texture = floor_texture("IMG_0001.JPG")
    height, width, _ = texture.pixels.shape
    assert width < height <= 768
    assert texture.size_m[0] / width == pytest.approx(texture.size_m[1] / height)
    assert texture.pixels[height // 4, 9] == pytest.approx((200, 40, 40), abs=4)
    assert texture.pixels[-9, 9] == pytest.approx((40, 40, 200), abs=4)

    photos._tile.cache_clear()
    monkeypatch.delattr(photos, "decode")
    assert np.array_equal(floor_texture("IMG_0001.JPG").pixels, texture.pixels)


def _half_transparent():
    image = Image.new("RGBA", (64, 64), (*BRICK, 255))
    image.paste((0, 255, 0, 0), (0, 0, 32, 64))
    return image


def _palette():
    image = Image.new("P", (64, 64), 1)
    image.putpalette((0, 255, 0, *BRICK))
    image.paste(0, (0, 0, 9, 9))
    image.info["transparency"] = 0
    return image


@pytest.mark.parametrize(
    ("name", "image", "colour"),
    [
        ("alpha.PNG", _half_transparent(), BRICK),
        ("palette.png", _palette(), BRICK),
        ("palette.gif", _palette(), BRICK),
        ("deep.png", Image.fromarray(np.full((64, 64), 257 * 90, np.uint16)), (90, 90, 90)),
        ("float.tiff", Image.fromarray(np.full((64, 64), 0.4, np.float32)), (102, 102, 102)),
        ("grey.jpeg", Image.new("L", (64, 64), 90), (90, 90, 90)),
        ("grey_alpha.png", Image.new("LA", (64, 64), (90, 128)), (90, 90, 90)),
        ("print.jpg", Image.new("RGB", (64, 64), BRICK).convert("CMYK"), BRICK),
        ("web.webp", Image.new("RGB", (64, 64), BRICK), BRICK),
        ("pixel.bmp", Image.new("RGB", (1, 1), BRICK), BRICK),
        ("strip.png", Image.new("RGB", (4000, 1), BRICK), BRICK),
        ("black.png", Image.new("1", (64, 64)), (0, 0, 0)),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_each_kind_of_image_keeps_its_colour(name, image, colour):
    image.save(name)
    assert np.abs(floor_texture(name).pixels.astype(int) - colour).max() <= 3


def test_a_colour_profile_is_applied_and_a_damaged_one_ignored():
    srgb = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()
    swapped = srgb.replace(b"rXYZ", b"____").replace(b"bXYZ", b"rXYZ").replace(b"____", b"bXYZ")
    Image.new("RGB", (64, 64), BRICK).save("swapped.png", icc_profile=swapped)
    Image.new("RGB", (64, 64), BRICK).save("damaged.png", icc_profile=b"nonsense")
    assert floor_colour("swapped.png") == pytest.approx(BRICK[::-1], abs=2)
    assert floor_colour("damaged.png") == pytest.approx(BRICK, abs=1)


def test_each_image_of_a_folder_is_sampled_and_stray_files_are_ignored():
    photo("floors/a.PNG", (10, 10, 10))
    photo("floors/more/b.bmp", (200, 200, 200))
    photo("floors/.thumbnails/c.png", (99, 99, 99))
    photo("floors/__MACOSX/d.png", (99, 99, 99))
    for name in (".DS_Store", "._a.PNG", "Thumbs.db", "notes.txt", "a.HEIC", "a.MOV"):
        Path("floors", name).write_bytes(HEIC)
    assert {round(floor_colour("floors", seed)[0]) for seed in range(12)} == {10, 200}


def test_an_image_that_cannot_be_used_is_refused_at_once(monkeypatch):
    noise = np.random.default_rng(0).integers(256, size=(200, 200, 3), dtype=np.uint8)
    for suffix in ("jpg", "png"):
        Image.fromarray(noise).save(f"whole.{suffix}")
    Image.new("RGBA", (9, 9)).save("clear.png")
    cases = {
        "IMG_1.HEIC": (HEIC, "is a HEIC file.*JPEG"),
        "renamed.jpg": (HEIC, "is a HEIC file"),
        "cut.jpg": (Path("whole.jpg").read_bytes()[:9000], "cut short"),
        "cut.png": (Path("whole.png").read_bytes()[:9000], "cut short"),
        "empty.jpg": (b"", "is not an image"),
        "lfs.png": (b"version https://git-lfs.github.com/spec/v1", "git lfs pull"),
        "clear.png": (Path("clear.png").read_bytes(), "transparent everywhere"),
    }
    for number, (name, (content, message)) in enumerate(cases.items()):
        photo(f"{number}/good.png")
        Path(f"{number}/{name}").write_bytes(content)
        with pytest.raises(InputError, match=f"{name} .*{message}"):
            look_config({"floor": str(number)})
    monkeypatch.setattr(decoding, "MAX_PIXELS", 100)
    with pytest.raises(InputError, match="megapixels"):
        look_config({"floor": "whole.jpg"})


def test_an_unevenly_lit_photograph_of_tiles_repeats_with_its_joints_in_step():
    y, x = np.indices((576, 768))
    is_joint = ((x + 30) % 100 < 5) | ((y + 20) % 100 < 5)
    grey = np.where(is_joint, 60, 170) * (0.75 + 0.5 * x / 768)
    Image.fromarray(grey.astype(np.uint8)).save("tiles.png")
    texture = floor_texture({"path": "tiles.png", "size_m": 7.68})
    assert np.round(texture.size_m, 2) % 1 == pytest.approx((0, 0))  # whole tiles of 1 m
    row = texture.pixels[40, :, 0].astype(int)
    assert np.ptp(row[row > 120]) < 12  # it was 85


def test_a_worker_gives_the_same_image_or_says_which_file_is_wrong(own_cache):
    config = look_config({"floor": photo("room/floor.png")})
    sent = pickle.dumps(config)

    def on_another_machine():
        photos._tile.cache_clear()
        shutil.rmtree(own_cache, ignore_errors=True)
        return floor_colour(pickle.loads(sent))

    os.chdir("room")
    assert on_another_machine() == pytest.approx(BRICK)
    for cached in own_cache.rglob("*.npz"):
        cached.write_bytes(cached.read_bytes()[:999])
    photos._tile.cache_clear()
    assert floor_colour(config) == pytest.approx(BRICK)
    photo("floor.png", (1, 2, 3))
    with pytest.raises(InputError, match=r"floor\.png has changed"):
        on_another_machine()
    Path("floor.png").unlink()
    with pytest.raises(InputError, match=r"floor\.png, which is not on this machine"):
        on_another_machine()
