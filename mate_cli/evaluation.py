"""`mate eval`."""

from pathlib import Path
from typing import Annotated

import typer

from mate_cli import arguments
from mate_cli.arguments import AsJson, Options, Overwrite, Ray, TaskName, Workers, with_flags
from mate_cli.progress import progress
from mate_cli.terminal import say, say_json


def evaluate(
    task: TaskName,
    policy: Annotated[str, typer.Option(help=arguments.POLICY_HELP)],
    episodes: Annotated[int, typer.Option(help="How many evaluation seeds to run.")] = 50,
    seed: Annotated[
        int, typer.Option(help="The first evaluation seed. Tune from 1000 on, and publish from 0.")
    ] = 0,
    agent: arguments.PolicyAgent = None,
    partner: arguments.Partners = None,
    track: Annotated[
        str | None,
        typer.Option("--track", "--obs-mode", help="pixels, or state (which is privileged)."),
    ] = None,
    cameras: arguments.Cameras = None,
    image_size: Annotated[
        str | None, typer.Option(help="The width of a 4:3 image, or HEIGHTxWIDTH.")
    ] = None,
    control_hz: Annotated[
        int | None, typer.Option(help="The policy's rate: 50, 25, 10 or 5.")
    ] = None,
    n_action_steps: Annotated[
        int | None, typer.Option(help="How many actions of a chunk are executed.")
    ] = None,
    look: arguments.LookFlag = None,
    renderer: arguments.RendererFlag = None,
    allow: arguments.Allow = None,
    against: Annotated[
        str | None, typer.Option(help="Compare with this policy, or with an earlier result.")
    ] = None,
    out: Annotated[
        Path | None, typer.Option(metavar="DIR", help="For JSON, Markdown, videos and resuming.")
    ] = None,
    videos: Annotated[int, typer.Option(help="With --out: film this many failures.")] = 3,
    option: Options = None,
    overwrite: Overwrite = False,
    workers: Workers = None,
    ray: Ray = None,
    as_json: AsJson = False,
) -> None:
    """Score a policy on the fixed evaluation seeds. A checkpoint brings its own observations,
    rate and look.
    """
    from mate_policies.evaluation import markdown, run  # slow to import

    observation_options = {
        "obs_mode": track,
        "cameras": arguments.camera_names(cameras),
        "image_size": image_size and arguments.image_size(image_size),
        "control_hz": control_hz,
    }
    options = with_flags(option, look=look, renderer=renderer)
    options |= arguments.without_none(observation_options)
    with progress("Evaluating") as report:
        result = run.evaluate(
            task,
            policy,
            episodes,
            seed,
            agent=agent,
            partner=arguments.drivers(partner),
            options=options,
            allow=allow or (),
            n_action_steps=n_action_steps,
            against=against,
            out=out,
            videos=videos,
            overwrite=overwrite,
            workers=workers,
            ray=ray,
            report=report,
        )
    if as_json:
        say_json(result)
        return
    say(markdown.markdown(result, escape=str))  # a terminal reads no Markdown
    if out:
        say(f"Wrote {out}")
