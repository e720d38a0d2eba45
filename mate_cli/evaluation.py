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
    seed: arguments.EvaluationSeed = 0,
    agent: arguments.PolicyAgent = None,
    partner: arguments.Partners = None,
    track: arguments.Track = None,
    cameras: arguments.Cameras = None,
    image_size: arguments.PolicyImageSize = None,
    control_hz: arguments.PolicyRate = None,
    n_action_steps: arguments.ActionSteps = None,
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

    options = with_flags(option, look=look, renderer=renderer)
    options |= arguments.policy_observations(track, cameras, image_size, control_hz)
    with progress("Evaluating") as report:
        result = run.evaluate(
            task,
            policy,
            episodes,
            seed,
            agent=agent,
            partner=arguments.drivers(partner) if partner else None,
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
