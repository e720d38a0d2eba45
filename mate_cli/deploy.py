"""`mate deploy`."""

import json
import time
from contextlib import closing
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from mate_cli import arguments
from mate_cli.arguments import AsJson, Options, Overwrite, TaskName, named_values
from mate_cli.terminal import complain, say, say_json, say_table
from mate_envs.errors import InputError

if TYPE_CHECKING:
    from deploy_g1.preflight import Preflight
    from deploy_g1.settings import Hookup

app = typer.Typer(help="A physical G1, or its stand-in.", no_args_is_help=True)

Interface = Annotated[str, typer.Option(help="The robot's network interface, such as eth0. The stand-in's is lo.")]
Domain = Annotated[int | None, typer.Option(help="The DDS domain: by default 0, and 1 on lo.")]
Walking = Annotated[str, typer.Option(help="builtin is Unitree's walking, and lowlevel our walker.")]
Camera = Annotated[str | None, typer.Option(metavar="HOST[:PORT]", help="teleimager, if not at its usual address.")]
Fovy = Annotated[float, typer.Option(help="How much the head image shows from top to bottom.")]
IndexFirst = Annotated[str, typer.Option(metavar="HANDS", help="Hands with the index finger in slots 3 and 4.")]
Agent = Annotated[str | None, typer.Option(help="The robot's place in the task: by default, robot_1.")]


def _place(text: str | None) -> list[float] | None:
    from mate_envs.options import number

    try:
        x, y, yaw = map(float, (text or "0,0,0").split(","))
    except ValueError:
        raise InputError(f"--at takes X,Y,YAW in metres and degrees, such as 0.58,0,180, not {text!r}.") from None
    return [number("Each number of --at", each, -360, 360) for each in (x, y, yaw)] if text else None


def _finger_order(preflight: "Preflight", hookup: "Hookup") -> list[str]:
    """The hands that have the index finger first."""
    from deploy_g1.fingers import curl
    from deploy_g1.link.wire import hand_joints

    assert preflight.sensors is not None
    found = []
    complain("With the forearm level and the palm facing inwards, the index finger is the upper one of the two.")
    for side in ("left", "right"):
        answer = "again"
        while answer not in ("index", "middle"):
            typer.confirm(f"One finger of the {side} hand will bend. Is it empty and clear?", abort=True, err=True)
            curl(preflight.bus, preflight.sensors, side, hand_joints(side, hookup.index_first))
            answer = typer.prompt("Which finger bent? (index, middle, again)", err=True).strip().lower()
        found += [side] * (answer == "index")
    return found


@app.command()
def check(
    interface: Interface,
    domain: Domain = None,
    walking: Walking = "builtin",
    camera: Camera = None,
    camera_fovy_deg: Fovy = 42.0,
    index_first: IndexFirst = "",
    fingers: Annotated[
        bool, typer.Option("--fingers", help="Then bend one finger of each hand, and ask which.")
    ] = False,
    overlay: Annotated[
        Path | None, typer.Option(metavar="FILE.png", help="Compare the real and simulated image.")
    ] = None,
    task: Annotated[str, typer.Option(help="The scene of the overlay.")] = "BottleRelay",
    agent: Agent = None,
    at: Annotated[
        str | None, typer.Option(metavar="X,Y,YAW", help="Where the robot stands, if not at its start.")
    ] = None,
    option: Options = None,
    overwrite: Overwrite = False,
    as_json: AsJson = False,
) -> None:
    """Check the robot, and say how to mend what is wrong. Exits with 1 if anything is. Only --fingers moves it."""
    from deploy_g1.link.camera import camera_address, checked_fovy
    from deploy_g1.overlay import simulated_view, write_overlay
    from deploy_g1.preflight import Finding, Preflight
    from deploy_g1.settings import Hookup
    from mate_data.whole_file import written_whole
    from mate_envs.registry import find_task

    hookup, scene = Hookup(interface, domain, walking, index_first), find_task(task).task(named_values(option))
    place, agent = _place(at), agent or scene.agents[:2][-1]
    scene.role(agent)
    preflight = Preflight(hookup, camera_address(camera, interface), checked_fovy(camera_fovy_deg))
    findings = list(preflight.findings())
    if overlay and preflight.sensors and preflight.image:
        with written_whole(overlay, ".png", overwrite) as file:
            write_overlay(
                file, *preflight.image, simulated_view(scene, agent, preflight.sensors.vitals.readings, place)
            )
        findings.append(Finding("overlay", True, f"Wrote {overlay}"))
    if fingers and preflight.sensors:
        hands = _finger_order(preflight, hookup)
        advice = f"Give --index-first {','.join(hands)}." if hands else "Give no --index-first."
        findings.append(Finding("fingers", tuple(hands) == hookup.index_first, advice))
    if as_json:
        say_json([finding._asdict() for finding in findings])
    else:
        say_table((name, "ok" if ok else "failed", detail) for name, ok, detail in findings)
    if not all(finding.ok for finding in findings):
        raise typer.Exit(1)


@app.command()
def run(
    policy: Annotated[str, typer.Argument(metavar="CHECKPOINT", help="Or module:function, or a ws:// URL.")],
    interface: Interface,
    domain: Domain = None,
    walking: Walking = "builtin",
    camera: Camera = None,
    camera_fovy_deg: Fovy = 42.0,
    index_first: IndexFirst = "",
    task: Annotated[str | None, typer.Option(help="By default, the checkpoint's own.")] = None,
    agent: Agent = None,
    trials: Annotated[int, typer.Option("--trials", "--episodes", help="How many to run.")] = 1,
    out: Annotated[Path | None, typer.Option(metavar="STORE", help="Record each trial here.")] = None,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Show the policy's actions, and send none.")] = False,
    n_action_steps: Annotated[
        int | None, typer.Option(help="Ask anew after this many steps, not half a chunk.")
    ] = None,
    allow: arguments.Allow = None,
    option: Options = None,
    as_json: AsJson = False,
) -> None:
    """Run a policy on the robot. The operator arms it, starts each trial, and marks its outcome."""
    from deploy_g1.env import G1RealEnv
    from deploy_g1.trials import run_trials
    from mate_data import Record
    from mate_envs.options import whole_number
    from mate_policies.drivers.real import RealPolicy

    whole_number("trials", trials, 1, 10_000)
    chosen = RealPolicy(policy, allow or (), n_action_steps)
    given: dict[str, Any] = {"domain": domain, "walking": walking, "camera": camera, "index_first": index_first}
    given |= {"camera_fovy_deg": camera_fovy_deg, "dry_run": dry_run} | ({"agent": agent} if agent else {})
    options: dict[str, Any] = chosen.env_options | given | named_values(option) | {"interface": interface}
    results: list[dict[str, Any]] = []
    with closing(G1RealEnv(chosen.task(task), **options)) as env:
        chosen.prepare(env)
        if out:
            Record(env, out, {env.agent: chosen.driver.describe()})
        for result in run_trials(env, chosen.driver.reset, chosen.driver.chunk, chosen.every, trials, complain):
            results.append(result)
            (complain if as_json else say)(f"Trial {len(results)}, {result['seconds']:.1f} s: {result['detail']}")
    summary = {"episodes": len(results), "successes": sum(each["success"] for each in results), "world": env.world}
    if as_json:
        say_json(summary | {"dry_run": dry_run, "attempts": results})
    elif not dry_run:
        where = "the stand-in" if env.world == "standin" else "hardware"
        say(f"{summary['successes']} of {len(results)} on {where}, as marked by the operator.")


@app.command()
def release(
    interface: Interface,
    domain: Domain = None,
    yes: Annotated[bool, typer.Option("--yes", help="Do not ask first.")] = False,
) -> None:
    """Give up a robot that MATE holds: back to Unitree's walking, or limp if our walker balances it."""
    from deploy_g1 import connection
    from deploy_g1.errors import RobotError
    from deploy_g1.settings import BUILTIN, Hookup

    hookup = Hookup(interface, domain)
    if not (held := connection.status(hookup)):
        return say(f"MATE holds no robot on {interface}.")
    builtin = held["hookup"]["walking"] == BUILTIN
    if not yes:
        question = "The arms will go down. Is the way clear?" if builtin else "The robot will go limp. Does it hang?"
        typer.confirm(question, abort=True, err=True)
    outcomes = {None: "It is released.", "idle": "It is released.", "damped": "It is limp."}
    if (phase := connection.release(hookup)) not in outcomes:
        raise RobotError(f"The robot is {phase}, and not released. Once it stands and nobody stops it, try again.")
    say(outcomes[phase])


@app.command()
def standin(
    task: TaskName,
    agent: Agent = None,
    seed: Annotated[int, typer.Option(help="The seed of the first trial and of the errors.")] = 0,
    latency_ms: Annotated[float, typer.Option(help="Delay every command and every image.")] = 0,
    noise: Annotated[float, typer.Option(help="Sensor noise, as a share of the most that randomize=2 draws.")] = 0.5,
    model_error: Annotated[bool, typer.Option("--model-error", help="Draw errors of body, sensors and scene.")] = False,
    hanging: Annotated[bool, typer.Option("--hanging", help="Start damped, as --walking lowlevel needs.")] = False,
    operator: Annotated[bool, typer.Option("--operator", help="A script confirms, and marks outcomes.")] = False,
    variant: Annotated[int, typer.Option(help="The mode_machine that it reports.")] = 5,
    index_first: IndexFirst = "",
    camera_port: Annotated[int, typer.Option(help="Where its teleimager answers.")] = 60000,
    camera_fps: Annotated[float, typer.Option(help="Lower this on a slow machine.")] = 30,
    view: Annotated[bool, typer.Option("--view", help="Show the scene in a window.")] = False,
    option: Options = None,
    as_json: Annotated[bool, typer.Option("--json", help="Print each event as a line of JSON.")] = False,
) -> None:
    """Play a G1 on lo, with a scripted partner that looks like a person. Faults can be typed in."""
    from deploy_g1.standin import options
    from deploy_g1.standin.run import COMMANDS, Standin
    from deploy_g1.terminal import typed_lines

    def tell(event: str, **details: Any) -> None:
        if as_json:
            say(json.dumps({"event": event, "time": time.time(), **details}))
        elif event == "ready":
            say(f"The stand-in is on lo, until Ctrl-C. You can type: {', '.join(COMMANDS)}.")
        else:
            say(" ".join([event, *(f"{name}={value}" for name, value in details.items())]))

    chosen = options.Options(
        task=task,
        agent=agent,
        seed=seed,
        latency_ms=latency_ms,
        noise=noise,
        model_error=model_error,
        hanging=hanging,
        operator=operator,
        variant=variant,
        index_first=index_first,
        camera_port=camera_port,
        camera_fps=camera_fps,
        view=view,
        task_options=named_values(option),
    )
    Standin(chosen, tell).run(typed_lines())
