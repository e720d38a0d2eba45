"""`mate export`: `minari`, `lerobot`, `rlds` and `usd`."""

import functools
from collections.abc import Callable
from pathlib import Path
from typing import Annotated, Any

import typer
from typer.core import TyperCommand

from mate_cli import arguments
from mate_cli.arguments import (
    AsJson,
    Cameras,
    EpisodeId,
    Fine,
    LookCopy,
    LookName,
    LookSeed,
    Overwrite,
    Ray,
    RendererName,
    StorePath,
    Task,
    Workers,
    existing_store,
)
from mate_cli.progress import progress
from mate_cli.terminal import count_of, libraries_muted, say, say_json
from mate_data.exports.instructions import RECORDED
from mate_data.exports.view import View
from mate_data.jobs.executor import Executor
from mate_data.store.selection import LeftOut, Selection
from mate_envs.base.files import user_path
from mate_envs.observations.config import DEFAULT_IMAGE_WIDTH
from mate_envs.rendering.looks.option import PLAIN
from mate_envs.rendering.options import CLASSIC

app = typer.Typer(
    help="Write a store as a dataset for another library, or an episode as a USD scene.",
    no_args_is_help=True,
    rich_markup_mode=None,
)

ObsMode = Annotated[str, typer.Option(help="pixels, proprio, or state (which is privileged).")]
ImageSize = Annotated[str, typer.Option(help="The width of a 4:3 image, or HEIGHTxWIDTH.")]
Depth = Annotated[bool, typer.Option("--depth", help="Add a depth image for each camera.")]
PartnerLook = Annotated[
    str, typer.Option(help="How a robot sees the others: robot, person or hidden.")
]
Copies = Annotated[
    int, typer.Option(help="With --look or --wording: export each episode this many times.")
]
Wording = Annotated[
    str,
    typer.Option(
        help="The instructions: default, random, unseen (test data), or as recorded. That gives "
        "the default ones in place of unseen ones."
    ),
]
Segmentation = Annotated[
    bool, typer.Option("--segmentation", help="Add an image of labels for each camera.")
]
CameraInfo = Annotated[
    bool, typer.Option("--camera-info", help="Add each camera's intrinsics and pose.")
]
Origin = Annotated[
    list[str] | None,
    typer.Option(help="Take human, mixed, scripted, policy or variant. Repeatable."),
]
Operator = Annotated[
    list[str] | None,
    typer.Option(help="Take this operator's episodes and their variants. Repeatable."),
]
Validation = Annotated[
    float, typer.Option(help="Hold out this share of each task's starts, and put them last.")
]
Split = Annotated[str, typer.Option(help="Take all, or only train or validation.")]
Recorded = Annotated[
    list[str] | None,
    typer.Option(
        "--option", "-o", metavar="NAME=VALUE", help="Take only episodes with this option."
    ),
]
Outcome = Annotated[str, typer.Option(help="Take all, or only success or failure.")]
EvaluationSeeds = Annotated[
    bool,
    typer.Option(
        "--evaluation-seeds",
        help="Also take episodes on the benchmark's seeds, and their variants.",
    ),
]
Definition = Annotated[
    str, typer.Option(metavar="HASH", help="Take only this definition of a task of your own.")
]


def _say_result(episodes: int, left_out: LeftOut, path: Path, load: str, as_json: bool) -> None:
    """Print what was exported. `load` is the line that says how to open the dataset."""
    if as_json:
        left_out_counts = {"episodes": left_out.episodes, **vars(left_out)}
        say_json({"episodes": episodes, "left_out": left_out_counts, "path": str(path)})
        return
    for sentence in left_out.sentences():
        say(sentence)
    say(f"Wrote {count_of(episodes, 'episode')} to {path} and read it back. Load it with:")
    say(f"  {load}")


@app.command()
def minari(
    store: StorePath,
    dataset_id: Annotated[
        str, typer.Option("--id", metavar="DATASET_ID", help="Such as mate/bottle-relay-v0.")
    ],
    agent: Annotated[
        str, typer.Option(help="One robot, such as robot_1, or `all` for a joint dataset.")
    ] = "all",
    obs_mode: ObsMode = "state",
    cameras: Cameras = None,
    image_size: ImageSize = str(DEFAULT_IMAGE_WIDTH),
    depth: Depth = False,
    partner_look: PartnerLook = "robot",
    fine: Fine = False,
    look: LookName = PLAIN,
    copies: Copies = 1,
    renderer: RendererName = CLASSIC,
    segmentation: Segmentation = False,
    camera_info: CameraInfo = False,
    wording: Wording = RECORDED,
    observe_instruction: Annotated[
        bool, typer.Option("--observe-instruction", help="Add the instruction to each observation.")
    ] = False,
    task: Task = None,
    outcome: Outcome = "all",
    origin: Origin = None,
    operator: Operator = None,
    option: Recorded = None,
    validation: Validation = 0.0,
    split: Split = "all",
    evaluation_seeds: EvaluationSeeds = False,
    task_sha256: Definition = "",
    overwrite: Overwrite = False,
    workers: Workers = None,
    ray: Ray = None,
    as_json: AsJson = False,
) -> None:
    """Write a lossless Minari dataset into $MINARI_DATASETS_PATH, or ~/.minari/datasets."""
    from mate_data.exports.to_minari import export_minari  # slow to import

    view = View(
        agent=agent,
        obs_mode=obs_mode,
        cameras=arguments.camera_names(cameras),
        image_size=arguments.image_size(image_size),
        depth=depth,
        partner_look=partner_look,
        fine=fine,
        look=look,
        copies=copies,
        renderer=renderer,
        segmentation=segmentation,
        camera_info=camera_info,
        wording=wording,
        observe_instruction=observe_instruction,
    )
    selection = Selection(
        task=task,
        outcome=outcome,
        options=arguments.named_values(option),
        origins=origin or (),
        operators=operator or (),
        validation=validation,
        split=split,
        evaluation_seeds=evaluation_seeds,
        task_sha256=task_sha256,
    )
    episodes = existing_store(store)
    left_out = selection.left_out(episodes)
    with progress("Exporting") as report:
        path, count = export_minari(
            episodes, dataset_id, view, selection, overwrite, report, Executor(workers, ray)
        )
    _say_result(count, left_out, path, f"minari.load_dataset({dataset_id!r})", as_json)


def _frames(
    context: typer.Context,
    store: StorePath,
    out: Annotated[Path, typer.Option(metavar="DIR", help="The dataset's folder.")],
    agent: Annotated[
        str,
        typer.Option(
            help="By default robot_1, or the only one. `each` gives every robot an episode of its "
            "own, and `all` a joint dataset."
        ),
    ] = "",
    obs_mode: ObsMode = "pixels",
    cameras: Cameras = None,
    image_size: ImageSize = str(DEFAULT_IMAGE_WIDTH),
    depth: Depth = False,
    partner_look: PartnerLook = "robot",
    fine: Fine = False,
    look: LookName = PLAIN,
    copies: Copies = 1,
    renderer: RendererName = CLASSIC,
    segmentation: Segmentation = False,
    camera_info: CameraInfo = False,
    wording: Wording = RECORDED,
    fps: Annotated[
        int, typer.Option(help="50, 25, 10 or 5. Run the policy at the same control_hz.")
    ] = 50,
    keypoints: Annotated[
        bool, typer.Option("--keypoints", help="Label where things lie in each image.")
    ] = False,
    eais: Annotated[
        int | None,
        typer.Option(
            metavar="N", help="Add EAIS weights, for a policy that executes N actions of a chunk."
        ),
    ] = None,
    format: Annotated[str, typer.Option(help="v3.0, or v2.1 for openpi and GR00T.")] = "v3.0",
    task: Task = None,
    outcome: Outcome = "success",
    origin: Origin = None,
    operator: Operator = None,
    option: Recorded = None,
    validation: Validation = 0.0,
    split: Split = "all",
    evaluation_seeds: EvaluationSeeds = False,
    task_sha256: Definition = "",
    overwrite: Overwrite = False,
    workers: Workers = None,
    ray: Ray = None,
    as_json: AsJson = False,
) -> None:
    """Both `lerobot` and `rlds`, which have the same options but for `format`."""
    from mate_data.exports.lerobot.files import REPO_ID  # these are slow to import
    from mate_data.exports.rlds.format import VERSION
    from mate_data.exports.to_lerobot import export_lerobot
    from mate_data.exports.to_rlds import export_rlds

    out = user_path(out)
    export: Callable[..., int]
    if context.info_name == "lerobot":
        export = functools.partial(export_lerobot, version=format)
        load = f"LeRobotDataset({REPO_ID!r}, root={str(out)!r})"
        if format.endswith("2.1"):
            load = "openpi or GR00T, as docs/how_to/openpi.md and docs/how_to/groot.md show"
    else:
        export = export_rlds
        load = f"tfds.builder_from_directory({str(out / VERSION)!r})"

    view = View(
        agent=agent,
        obs_mode=obs_mode,
        cameras=arguments.camera_names(cameras),
        image_size=arguments.image_size(image_size),
        depth=depth,
        partner_look=partner_look,
        fine=fine,
        look=look,
        copies=copies,
        renderer=renderer,
        segmentation=segmentation,
        camera_info=camera_info,
        wording=wording,
        keypoints=keypoints,
    )
    selection = Selection(
        task=task,
        outcome=outcome,
        options=arguments.named_values(option),
        origins=origin or (),
        operators=operator or (),
        validation=validation,
        split=split,
        evaluation_seeds=evaluation_seeds,
        task_sha256=task_sha256,
    )
    episodes = existing_store(store)
    left_out = selection.left_out(episodes)
    executor = Executor(workers, ray)
    # The video encoder logs every frame type.
    with libraries_muted(), progress("Exporting") as report:
        count = export(
            episodes, out, view, selection, fps, overwrite, report, executor, eais_steps=eais
        )
    _say_result(count, left_out, out, load, as_json)


class _WithoutFormat(TyperCommand):
    """RLDS has one format only."""

    def __init__(self, *arguments: Any, **options: Any) -> None:  # noqa: ANN401, Typer's own
        super().__init__(*arguments, **options)
        self.params = [option for option in self.params if option.name != "format"]


app.command(
    "lerobot",
    help="Write a LeRobot dataset, by default of the successes. The format v3.0 needs the "
    "`lerobot` extra, and v2.1 is for openpi and GR00T.",
)(_frames)
app.command(
    "rlds",
    cls=_WithoutFormat,
    help="Write an RLDS dataset, by default of the successes. It is for OpenVLA-OFT, and needs no "
    "TensorFlow.",
)(_frames)


@app.command()
def usd(
    store: StorePath,
    episode_id: EpisodeId,
    out: Annotated[Path, typer.Option(metavar="DIR", help="The scene's folder.")],
    fps: Annotated[int, typer.Option(help="50, 25, 10 or 5.")] = 25,
    look: LookName = PLAIN,
    look_seed: LookSeed = None,
    copy: LookCopy = 0,
    partner_look: PartnerLook = "robot",
    agent: Annotated[
        str, typer.Option(help="The robot that --partner-look leaves alone. By default robot_1.")
    ] = "",
    overwrite: Overwrite = False,
    as_json: AsJson = False,
) -> None:
    """Write one episode as a USD scene for Isaac Sim or Blender. Needs the `usd` extra."""
    from mate_data.exports.to_usd import UsdView, export_usd  # slow to import

    episode = existing_store(store)[episode_id]
    room = arguments.look_choice(look, look_seed, copy).of(episode)
    file = export_usd(episode, out, UsdView(fps, room, agent, partner_look), overwrite)
    if as_json:
        say_json({"episode": episode.id, "path": str(file)})
    else:
        say(f"Wrote {episode.id} to {file}")
