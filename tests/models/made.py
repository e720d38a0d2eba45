"""Model files, made for the tests, and a task that lies beside one."""

import io
import json
import struct
from pathlib import Path

import numpy as np
import trimesh
from PIL import Image

from mate_data.playback.replay import frames

RED, BLUE = (255, 0, 0), (0, 0, 255)

TASK = """
import mate_envs
from mate_envs.authoring import *

TABLE = Pose(0.9, 0, 0)


def move(model="models/tin.obj", mass_kg=0.3, yaw_deg=0):
    return Task(
        roles=[Role("mover", "Stand the thing on the green spot.")],
        props=[
            Room(),
            Table("table", TABLE),
            Table("far_table", TABLE.moved(left=1.3)),
            Spot("spot", (0.1, 0.7, 0.2)),
            Mesh("thing", model, mass_kg=mass_kg, yaw_deg=yaw_deg),
        ],
        starts={
            "robot_0": standing_near(TABLE.moved(-1.1)),
            "thing": on_table(TABLE, 0.78),
            "spot": on_table(TABLE.moved(left=1.3), 0.78),
        },
        milestones=[
            lifted("lifted", "thing/grip", by="robot_0", off="table"),
            placed("placed", "thing", on="far_table", at="spot"),
        ],
        failures=mishandled("thing"),
        time_limit_s=40,
    )


def mover(me):
    yield from fetch(me, "thing/grip", "table")
    yield from deliver(me, "thing/grip", "far_table", "spot")


mate_envs.register_task("my_models/Move-v0", move, {"mover": mover})
"""


def image(suffix="PNG", size=(8, 8)):
    """Red above blue."""
    picture = Image.new("RGB", size, BLUE)
    picture.paste(RED, (0, 0, size[0], size[1] // 2))
    file = io.BytesIO()
    picture.save(file, suffix)
    return file.getvalue()


def cylinder(diameter=0.06, height=0.16):
    """It stands on the origin, with z up."""
    shape = trimesh.creation.cylinder(diameter / 2, height, sections=24)
    return shape.apply_translation((0, 0, height / 2))


def obj_text(shape, header=""):
    """The texture's top is at the top of z."""
    heights = shape.vertices[:, 2]
    lines = [header, *(f"v {x} {y} {z}" for x, y, z in shape.vertices)]
    lines += [f"vt 0.5 {0.1 + 0.8 * (z - heights.min()) / np.ptp(heights)}" for z in heights]
    lines += ["f " + " ".join(f"{i}/{i}" for i in face + 1) for face in shape.faces]
    return "\n".join(lines) + "\n"


def write_tin(folder, height=0.16):
    """A cylinder as OBJ, MTL and PNG, whose upper half is red and whose lower half is blue."""
    folder = Path(folder)
    folder.mkdir(parents=True, exist_ok=True)
    (folder / "label.png").write_bytes(image())
    (folder / "tin.mtl").write_text("newmtl label\nKd 0 0 0\nmap_Kd label.png\n")
    text = obj_text(cylinder(height=height), "mtllib tin.mtl\nusemtl label")
    (folder / "tin.obj").write_text(text)
    return folder / "tin.obj"


def write_task(folder):
    write_tin(Path(folder, "models"))
    file = Path(folder, "move_task.py")
    file.write_text(TASK)
    return file


def first_frame(episode_file):
    return next(frames(episode_file.read(), [0], width=160)).tobytes()


def edited_glb(content, edit):
    """A GLB file after `edit` has changed its JSON."""
    (length,) = struct.unpack_from("<I", content, 12)
    header = json.loads(content[20 : 20 + length])
    edit(header)
    text = json.dumps(header).encode()
    text += b" " * (-len(text) % 4)
    body = struct.pack("<I4s", len(text), b"JSON") + text + content[20 + length :]
    return struct.pack("<4sII", b"glTF", 2, 12 + len(body)) + body
