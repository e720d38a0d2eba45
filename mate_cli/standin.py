"""`mate deploy standin`."""

import json
import time
from typing import Annotated

import typer

from deploy_g1.standin.options import Options as StandinOptions
from mate_cli.arguments import (
    Agent,
    IndexFirst,
    LookName,
    Options,
    RendererName,
    TaskName,
    named_values,
)
from mate_cli.terminal import say
from mate_envs.base.json_types import Json
from mate_envs.rendering.looks.option import PLAIN
from mate_envs.rendering.options import CLASSIC


def standin(
    task: TaskName,
    agent: Agent = None,
    seed: Annotated[int, typer.Option(help="The seed of the first trial and of the errors.")] = 0,
    latency_ms: Annotated[float, typer.Option(help="Delay every command and every image.")] = 0,
    noise: Annotated[
        float, typer.Option(help="Sensor noise, as a share of the most that randomize=2 draws.")
    ] = StandinOptions.noise,
    model_error: Annotated[
        bool, typer.Option("--model-error", help="Draw errors of body, sensors and scene.")
    ] = False,
    hanging: Annotated[
        bool, typer.Option("--hanging", help="Start damped, as --walking lowlevel needs.")
    ] = False,
    operator: Annotated[
        bool, typer.Option("--scripted-operator", help="A script confirms, and marks outcomes.")
    ] = False,
    mode_machine: Annotated[
        int, typer.Option(help="The kind of G1 that it reports to be.")
    ] = StandinOptions.variant,
    mode: Annotated[
        int, typer.Option(help="Its controller's state: 500, 501, or in Run mode 801 or 802.")
    ] = StandinOptions.state,
    remote_off: Annotated[
        bool, typer.Option("--remote-off", help="Start with the remote switched off.")
    ] = False,
    index_first: IndexFirst = "",
    camera_port: Annotated[
        int, typer.Option(help="Where its teleimager answers.")
    ] = StandinOptions.camera_port,
    camera_fps: Annotated[
        float, typer.Option(help="Lower this on a slow machine.")
    ] = StandinOptions.camera_fps,
    view: Annotated[bool, typer.Option("--view", help="Show the scene in a window.")] = False,
    look: LookName = PLAIN,
    renderer: RendererName = CLASSIC,
    option: Options = None,
    as_json: Annotated[
        bool, typer.Option("--json", help="Print each event as a line of JSON.")
    ] = False,
) -> None:
    """Play a G1 on lo, with a scripted partner that looks like a person. Faults can be typed in."""
    from deploy_g1.client.terminal import typed_lines
    from deploy_g1.standin.run import COMMANDS, Standin

    def show_event(event: str, **details: Json) -> None:
        if as_json:
            say(json.dumps({"event": event, "time": time.time(), **details}))
        elif event == "ready":
            say(f"The stand-in is on lo, until Ctrl-C. You can type: {', '.join(COMMANDS)}.")
            say(f"The instruction for this scene: {details['instruction']}")
        else:
            say(" ".join([event, *(f"{name}={value}" for name, value in details.items())]))

    options = StandinOptions(
        task=task,
        agent=agent,
        seed=seed,
        latency_ms=latency_ms,
        noise=noise,
        model_error=model_error,
        hanging=hanging,
        operator=operator,
        variant=mode_machine,
        state=mode,
        remote_off=remote_off,
        index_first=index_first,
        camera_port=camera_port,
        camera_fps=camera_fps,
        view=view,
        look=look,
        renderer=renderer,
        task_options=named_values(option),
    )
    Standin(options, show_event).run(typed_lines())
