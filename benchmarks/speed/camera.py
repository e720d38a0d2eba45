"""The head camera while it sees the partner, against the same scene in stock meshes."""

import itertools
from collections.abc import Iterator

import mujoco

import mate_envs
from benchmarks.speed.timing import Row, Size, expert_actions, in_turns
from mate_envs.observations.config import DEFAULT_IMAGE_WIDTH, image_shape
from mate_envs.rendering.backend import RenderRequest
from mate_envs.rendering.classic.opengl import shared_context
from mate_envs.rendering.classic.rasteriser import Rasteriser
from mate_envs.rendering.options import RenderOptions
from mate_envs.rendering.renderer import Renderer
from mate_envs.robot.menagerie import model_path, stock_spec
from mate_envs.robot.model import COLLIDER_GROUP
from mate_envs.scene.shapes import LOOKS_ONLY
from mate_envs.scene.source import SceneSource

CAMERA = "robot_1/head"
SIZE = image_shape(DEFAULT_IMAGE_WIDTH)
_PARTNER_PIXELS = 1000


def _with_stock_meshes(source: SceneSource, agents: list[str]) -> mujoco.MjModel:
    spec = source.spec()
    stock = stock_spec()
    for geom in spec.geoms:
        geom.group = 3 if geom.group == COLLIDER_GROUP else geom.group
    for mesh in stock.meshes:
        spec.add_mesh(
            name=mesh.name or mesh.file.rpartition(".")[0],
            file=str(model_path().parent / "assets" / mesh.file),
        )
    for agent, geom in itertools.product(agents, stock.geoms):
        if geom.meshname and not geom.contype:
            body = spec.body(f"{agent}/{geom.parent.name}")
            mesh = mujoco.mjtGeom.mjGEOM_MESH
            body.add_geom(
                type=mesh, meshname=geom.meshname, pos=geom.pos, quat=geom.quat, **LOOKS_ONLY
            )
    spec.visual.quality.shadowsize = 0
    return spec.compile()


def head_camera(size: Size) -> Iterator[Row]:
    env = mate_envs.parallel_env("BottleHandoff")
    poses = []
    env.reset(seed=0)
    for tick, action in enumerate(expert_actions("BottleHandoff")):
        env.step(action)
        if tick % 10 == 0 and env.renderer().pixels_of(CAMERA, SIZE, "robot_0") >= _PARTNER_PIXELS:
            poses.append([part.copy() for part in env.simulation.pose])
        if len(poses) == size.images:
            break
    model = _with_stock_meshes(env.simulation.source, env.possible_agents)
    data = mujoco.MjData(model)
    backend, context = shared_context()
    stock = Rasteriser(model, data, context, fine=False)
    turn = itertools.cycle(poses)
    ours = {fine: Renderer(env.simulation.source, RenderOptions(fine)) for fine in (False, True)}

    def render_stock() -> int:
        data.qpos, data.mocap_pos, data.mocap_quat = next(turn)
        mujoco.mj_fwdKinematics(model, data)
        stock.render(RenderRequest(model.camera(CAMERA).id, *SIZE, depth=False, geoms=False))
        return 1

    def render(renderer: Renderer, some_poses: list) -> int:
        for pose in some_poses:
            renderer.pose(*pose)
            renderer.rgb(CAMERA, SIZE)
        return len(some_poses)

    contenders = {
        "stock": render_stock,
        "ours": lambda: render(ours[False], poses),
        "fine": lambda: render(ours[True], poses[:1]),
    }
    in_turns(contenders, 1)  # the first image compiles shaders
    cost = in_turns(contenders, len(poses))
    for label, name in (("", "ours"), (", `fine_images`", "fine")):
        detail = f"{1e3 * cost[name]:.1f} and {1e3 * cost['stock']:.0f} ms, {backend}"
        yield Row(
            f"Head camera against stock meshes{label}", f"{cost['stock'] / cost[name]:.1f}x", detail
        )
