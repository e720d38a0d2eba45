"""`mate deploy`."""

from contextlib import closing
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from deploy_g1.protocol.phases import Phase
from deploy_g1.protocol.settings import BUILTIN, D435_FOVY_DEG, ConnectionSettings, settings_for
from mate_cli import arguments
from mate_cli.arguments import Agent, AsJson, IndexFirst, Options, Overwrite, named_values
from mate_cli.standin import standin
from mate_cli.terminal import complain, say, say_json, say_table
from mate_envs.base.errors import InputError
from mate_envs.base.json_types import JsonObject
from mate_envs.base.options import number, whole_number
from mate_envs.tasks.registry import find_task

if TYPE_CHECKING:
    from deploy_g1.bringup.sightings import Finder

app = typer.Typer(
    help="A physical G1, or its stand-in.", no_args_is_help=True, rich_markup_mode=None
)

Interface = Annotated[
    str, typer.Option(help="The robot's network interface, such as eth0. The stand-in's is lo.")
]
Domain = Annotated[int | None, typer.Option(help="The DDS domain: by default 0, and 1 on lo.")]
Walking = Annotated[
    str, typer.Option(help="builtin is Unitree's walking, and lowlevel our walker.")
]
CameraHost = Annotated[
    str | None, typer.Option(metavar="HOST[:PORT]", help="teleimager, if not at its usual address.")
]
Fovy = Annotated[float, typer.Option(help="How much the head image shows from top to bottom.")]


def _place(text: str | None) -> list[float] | None:
    """The value of `--at`: x and y in metres, and the yaw in degrees."""
    if not text:
        return None
    try:
        x, y, yaw = map(float, text.split(","))
    except ValueError:
        raise InputError(
            f"--at takes X,Y,YAW in metres and degrees, such as 0.58,0,180, not {text!r}."
        ) from None
    return [number("Each number of --at", value, -360, 360) for value in (x, y, yaw)]


def _finder(policy: str, task_id: str, agent: str) -> "Finder":
    """The detector of the checkpoint that `--policy` names, which must be for that robot."""
    from deploy_g1.bringup.sightings import Finder  # these are slow to import
    from mate_policies.drivers.checkpoint import Checkpoint

    checkpoint = Checkpoint(policy)
    detector = checkpoint.detector()
    if detector is None or checkpoint.contract.cameras != ["head"]:
        raise InputError(
            f"{policy} finds no named keypoints in the head image, so it has nothing to show. "
            "Leave out --policy, or give one from `mate train robust-pixels`."
        )
    contract = checkpoint.contract
    if (contract.task, contract.agent) != (task_id, agent):
        raise InputError(
            f"{policy} drives {contract.agent} of {contract.task}, but the overlay would show "
            f"{agent} of {task_id}. Give --task and --agent."
        )
    height, width = contract.image_size
    return Finder((height, width), detector.locate)


def _confirm_bend(side: str) -> None:
    typer.confirm(
        f"One finger of the {side} hand will bend. Is it empty and clear?", abort=True, err=True
    )


def _which_finger() -> str:
    complain(
        "With the forearm level and the palm facing inwards, "
        "the index finger is the upper one of the two."
    )
    return str(typer.prompt("Which finger bent? (index, middle, again)", err=True)).strip().lower()


@app.command()
def check(
    interface: Interface,
    domain: Domain = None,
    walking: Walking = BUILTIN,
    camera_host: CameraHost = None,
    camera_fovy_deg: Fovy = D435_FOVY_DEG,
    index_first: IndexFirst = "",
    fingers: Annotated[
        bool, typer.Option("--fingers", help="Then bend one finger of each hand, and ask which.")
    ] = False,
    overlay: Annotated[
        Path | None, typer.Option(metavar="FILE.png", help="Compare the real and simulated image.")
    ] = None,
    policy: Annotated[
        str | None,
        typer.Option(metavar="CHECKPOINT", help="With --overlay: also show what it finds."),
    ] = None,
    task: Annotated[str, typer.Option(help="The scene of the overlay.")] = "BottleRelay",
    agent: Agent = None,
    at: Annotated[
        str | None,
        typer.Option(metavar="X,Y,YAW", help="Where the robot stands, if not at its start."),
    ] = None,
    option: Options = None,
    overwrite: Overwrite = False,
    as_json: AsJson = False,
) -> None:
    """Check the robot, and say how to fix what is wrong. Exits with 1 if anything is. Only
    --fingers moves it.
    """
    from deploy_g1.bringup.preflight import Preflight  # slow to import
    from deploy_g1.link.camera import camera_address, checked_fovy

    task_options = named_values(option)
    robot_options: JsonObject = {
        "interface": interface,
        "domain": domain,
        "walking": walking,
        "index_first": index_first,
        "action_mode": task_options.pop("action_mode", None),
        "walker": task_options.pop("walker", None),
    }
    entry = find_task(task)
    scene = entry.task(task_options)
    settings = settings_for(scene, robot_options)
    place = _place(at)
    agent = agent or scene.default_agent
    scene.role(agent)  # refuses an unknown robot
    if policy and not overlay:
        raise InputError("--policy adds a picture to the overlay. Give --overlay FILE.png too.")
    finder = _finder(policy, entry.id, agent) if policy else None
    camera = camera_address(camera_host, interface)
    preflight = Preflight(settings, camera, checked_fovy(camera_fovy_deg))
    findings = list(preflight.findings())
    if overlay:
        findings += preflight.overlay(overlay, overwrite, scene, agent, place, finder)
    if fingers:
        findings += preflight.fingers(_confirm_bend, _which_finger)
    if as_json:
        say_json([finding._asdict() for finding in findings])
    else:
        say_table((name, "ok" if ok else "failed", detail) for name, ok, detail in findings)
    if not all(finding.ok for finding in findings):
        raise typer.Exit(1)


@app.command()
def run(
    policy: Annotated[
        str,
        typer.Argument(metavar="CHECKPOINT", help="Or a Hub id, module:function or server URL."),
    ],
    interface: Interface,
    domain: Domain = None,
    walking: Walking = BUILTIN,
    camera_host: CameraHost = None,
    camera_fovy_deg: Fovy = D435_FOVY_DEG,
    index_first: IndexFirst = "",
    task: Annotated[str | None, typer.Option(help="By default, the checkpoint's own.")] = None,
    agent: Agent = None,
    instruction: Annotated[
        str | None,
        typer.Option(metavar="SENTENCE", help="What the policy is told. By default, the role's."),
    ] = None,
    trials: Annotated[int, typer.Option("--trials", "--episodes", help="How many to run.")] = 1,
    out: Annotated[
        Path | None, typer.Option(metavar="STORE", help="Record each trial here.")
    ] = None,
    dry_run: Annotated[
        bool, typer.Option("--dry-run", help="Show the policy's actions, and send none.")
    ] = False,
    n_action_steps: Annotated[
        int | None,
        typer.Option(
            help="Ask anew after this many steps, or half a chunk: "
            "by default, the checkpoint's own."
        ),
    ] = None,
    allow: arguments.Allow = None,
    option: Options = None,
    as_json: AsJson = False,
) -> None:
    """Run a policy on the robot. The operator arms it, starts each trial, and marks its outcome."""
    from deploy_g1.client.env import G1RealEnv  # these are slow to import
    from deploy_g1.client.trials import run_trials
    from mate_data import Record
    from mate_policies.drivers.real import RealPolicy

    whole_number("trials", trials, 1, 10_000)
    real_policy = RealPolicy(policy, allow or (), n_action_steps)
    driver = real_policy.driver
    flags: JsonObject = {
        "domain": domain,
        "walking": walking,
        "index_first": index_first,
        "dry_run": dry_run,
        "camera_host": camera_host,
        "camera_fovy_deg": camera_fovy_deg,
    }
    if agent:
        flags["agent"] = agent
    if instruction is not None:
        flags["task_description"] = instruction
    options = real_policy.env_options | flags | named_values(option) | {"interface": interface}

    show_trial = complain if as_json else say  # with --json, standard output holds only JSON
    results = []
    # The environment checks the type of each option.
    env = G1RealEnv(real_policy.task(task), **options)  # type: ignore[arg-type]
    with closing(env):
        real_policy.prepare(env)
        if out:
            Record(env, out, {env.agent: driver.describe()})
        running = run_trials(env, driver.reset, driver.chunk, real_policy.every, trials, complain)
        for result in running:
            results.append(result)
            show_trial(f"Trial {len(results)}, {result['seconds']:.1f} s: {result['detail']}")

    successes = sum(result["success"] for result in results)
    if as_json:
        say_json(
            {
                "episodes": len(results),
                "successes": successes,
                "world": env.world,
                "dry_run": env.settings.dry_run,
                "attempts": results,
            }
        )
    elif not env.settings.dry_run:
        where = "the stand-in" if env.world == "standin" else "hardware"
        say(f"{successes} of {len(results)} on {where}, as marked by the operator.")


@app.command()
def release(
    interface: Interface,
    domain: Domain = None,
    yes: Annotated[bool, typer.Option("--yes", help="Do not ask first.")] = False,
) -> None:
    """Give up a robot that MATE holds: back to Unitree's walking, or limp if our walker balances
    it.
    """
    from deploy_g1.client import connection  # slow to import

    settings = ConnectionSettings(interface, domain)
    status = connection.status(settings)
    if not status:
        say(f"MATE holds no robot on {interface}.")
        return
    if status.walking == BUILTIN:
        question = "The arms will go down. Is the way clear?"
    else:
        question = "The robot will go limp. Does it hang?"
    if not yes:
        typer.confirm(question, abort=True, err=True)
    phase = connection.release(settings)
    say("It is limp." if phase == Phase.DAMPED else "It is released.")


app.command()(standin)
