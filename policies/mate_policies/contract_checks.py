"""Refuses to run a policy with something that it was not trained for."""

from collections.abc import Collection, Mapping, Sequence
from typing import Protocol, runtime_checkable

import gymnasium

from mate_envs.base.clock import CONTROL_RATES_HZ
from mate_envs.base.errors import InputError, unknown
from mate_envs.control.walkers.finding import is_hash, name_of
from mate_envs.drivers.interface import DriverContext
from mate_envs.envs.view import ALL, GymView
from mate_envs.observations.config import ObservationConfig
from mate_envs.observations.privileged import PrivilegedState
from mate_envs.rendering import kinds
from mate_envs.rendering.classic.opengl import INSTALL_HINT
from mate_envs.rendering.options import RenderOptions
from mate_envs.robot.actions import STANDARD, ActionLayout
from mate_envs.tasks.registry import Entry
from mate_policies.contract import Contract

#: The differences that a user may accept. With any other, the policy's inputs or outputs would
#: mean something else.
ALLOWABLE = ("task", "agent", "walker", "rendering")
_SHOWN_HASH_DIGITS = 12
_OPTIONS_BY_KIND = {
    kinds.OPENGL: "fine_images=False and renderer=classic",
    kinds.OPENGL_FINE: "fine_images=True and renderer=classic",
    kinds.FILAMENT: "fine_images=False and renderer=filament",
    kinds.FILAMENT_FINE: "fine_images=True and renderer=filament",
}


class Mismatch(InputError):
    """A policy was about to run with something that it was not trained for."""


@runtime_checkable
class RealRobot(Protocol):
    """A physical robot's environment. It lies in `deploy_g1`, which is not imported here."""

    entry: Entry
    agent: str
    layout: ActionLayout
    observation_config: ObservationConfig
    control_hz: int
    walker_sha256: str
    task_description: str


def check_allowed(allow: Collection[str]) -> None:
    """Refuse a name in `allow` that is not one of `ALLOWABLE`."""
    unknown_names = set(allow) - set(ALLOWABLE)
    if unknown_names:
        raise unknown("difference to allow", min(unknown_names), ALLOWABLE)


def check_rendering(
    trained: Collection[str], options: RenderOptions, allow: Collection[str]
) -> None:
    """Refuse to show a policy another kind of image than it was trained on.

    Args:
        trained: The kinds that it accepts. Without any, it takes all that show textures.
        options: How the environment renders.
        allow: The differences that the user accepts.
    """
    actual = kinds.rendering(options.fine, options.renderer)
    accepted = trained or _OPTIONS_BY_KIND
    if actual in accepted or "rendering" in allow:
        return
    remedies = [remedy for kind, remedy in _OPTIONS_BY_KIND.items() if kind in trained]
    if actual == kinds.RAY_CASTING:
        advice = f"This machine has no OpenGL. {INSTALL_HINT} "
    elif remedies:
        advice = f"For its own, give the options {remedies[0]}. "
    else:
        advice = ""
    needed = " or ".join(trained) or kinds.OPENGL
    raise Mismatch(
        f"The policy needs images of the kind {needed}, but would get {actual}. {advice}"
        "To run it all the same, give --allow rendering, or in Python put :allow=rendering "
        "behind its name."
    )


def check_look_is_known(contract: Contract, options: Mapping[str, object], flag: str) -> None:
    """Refuse to score a policy in the plain room only because its own look cannot be rebuilt.

    Args:
        contract: What the policy was trained on.
        options: The options that the user has given.
        flag: How the command takes a look.
    """
    if contract.default_look is None and "look" not in options:
        raise InputError(
            "The policy was trained in a look of your own, and a checkpoint does not hold its "
            f"files. Give that look again with {flag}, or another, such as {flag}=plain."
        )


def check_robot(contract: Contract, layout: ActionLayout | None = None) -> None:
    """Refuse a policy that cannot drive one G1.

    Args:
        contract: What the policy was trained on.
        layout: The environment's action layout. None accepts that of any action mode.
    """
    if ALL in contract.agents:
        raise Mismatch(
            "The policy was trained on all robots at once, so it cannot drive one robot by itself. "
            "Give its folder's name to `mate eval`, or as the driver of a simulated robot."
        )
    # Names that no mode has are compared with the default, to show the user where they differ.
    _check_layout(contract, layout or contract.layout or STANDARD)
    if contract.cameras and len(contract.image_size) != 2:
        raise Mismatch("The policy has cameras, but no image_size of a height and a width.")
    if contract.control_hz not in CONTROL_RATES_HZ:
        raise Mismatch(
            f"The policy was trained at {contract.control_hz} Hz, "
            "but control_hz is 50, 25, 10 or 5."
        )


def check_fine_tuning(start: Contract, dataset: Contract) -> None:
    """Refuse to train a checkpoint further on the actions of another mode.

    Args:
        start: What the checkpoint was trained on.
        dataset: What it is about to be trained on.
    """
    if start.layout and dataset.layout and start.layout is not dataset.layout:
        raise Mismatch(
            f"The checkpoint is for action_mode={start.layout.mode!r}, but the dataset has "
            f"action_mode={dataset.layout.mode!r}. Train a new policy, or collect episodes with "
            f"action_mode={start.layout.mode}."
        )


def check_options(contract: Contract, options: Mapping[str, object]) -> None:
    """Refuse other observations, or another rate, than the policy was trained with.

    Args:
        contract: What the policy was trained on.
        options: Options of the environment. Those that are left out are not checked.
    """
    for name, trained in contract.observation_options.items():
        actual = options.get(name, trained)
        if actual != trained:
            raise Mismatch(f"The policy was trained with {name}={trained}, but this has {actual}.")


def check_context(
    contract: Contract, context: DriverContext, agent: str, allow: Collection[str]
) -> None:
    """Refuse a policy as the driver of a simulated robot.

    A driver gets the observations and the rate that it asks for, so those need no check.

    Args:
        contract: What the policy was trained on.
        context: The environment.
        agent: The robot that it is to drive.
        allow: The differences that the user accepts.
    """
    check_robot(contract, context.layout)
    _check_role(contract, context.entry.id, agent, context.walker_sha256, allow)
    if contract.environment_state_names:
        actual = PrivilegedState(context.simulation.index, context.task).names[agent]
        difference = _difference(contract.environment_state_names, actual)
        if difference:
            raise Mismatch(f"The policy has another environment_state: {difference}.")


def single_robot_env(env: gymnasium.Env) -> GymView | RealRobot:
    """Returns `env` without its wrappers, after a check that its agent is one robot of MATE's."""
    inner = env.unwrapped
    if isinstance(inner, RealRobot):
        return inner
    if isinstance(inner, GymView) and inner.agent != ALL:
        return inner
    raise InputError("A policy drives one robot, in an environment from gymnasium.make.")


def check_env(contract: Contract, env: gymnasium.Env, allow: Collection[str]) -> None:
    """Refuse a policy as the agent of a Gymnasium environment.

    Args:
        contract: What the policy was trained on.
        env: The environment, of a simulated or of a real robot.
        allow: The differences that the user accepts.
    """
    inner = single_robot_env(env)
    if isinstance(inner, GymView):
        config = inner.team.observation_config[inner.agent]
        control_hz = inner.team.control_hz
        check_context(contract, inner.team, inner.agent, allow)
        if contract.cameras:
            check_rendering(contract.accepted_renderings, inner.team.render_options, allow)
    else:
        config = inner.observation_config
        control_hz = inner.control_hz
        check_robot(contract, inner.layout)
        _check_role(contract, inner.entry.id, inner.agent, inner.walker_sha256, allow)
    options = {
        "obs_mode": config.obs_mode,
        "control_hz": control_hz,
        "cameras": list(config.cameras),
        "image_size": list(config.image_shape),
        "depth": config.depth,
    }
    check_options(contract, options)


def _check_layout(contract: Contract, layout: ActionLayout) -> None:
    difference = _difference(contract.action_names, layout.names)
    if difference:
        if contract.layout:
            layout.check_mode(contract.layout.mode, "The policy")
        raise Mismatch(f"The policy has another action layout: {difference}.")
    difference = _difference(contract.state_names, layout.agent_pos_names)
    if difference:
        raise Mismatch(f"The policy has another state layout: {difference}.")


def _difference(trained: Sequence[str], actual: Sequence[str]) -> str:
    """Describe the first difference between two lists of names. Empty if they are equal."""
    for index, (trained_name, actual_name) in enumerate(zip(trained, actual, strict=False)):
        if trained_name != actual_name:
            return f"{trained_name} at index {index}, where this has {actual_name}"
    if len(trained) != len(actual):
        return f"{len(trained)} named entries, where this has {len(actual)}"
    return ""


def _check_role(
    contract: Contract, task: str, agent: str, walker: str, allow: Collection[str]
) -> None:
    check_allowed(allow)
    comparisons = (
        ("task", contract.tasks, task),
        ("agent", contract.agents, agent),
        ("walker", contract.walkers, walker),
    )
    for name, trained, actual in comparisons:
        if trained and actual not in trained and name not in allow:
            raise _role_mismatch(name, trained, actual)


def _role_mismatch(name: str, trained: Sequence[str], actual: str) -> Mismatch:
    advice = ""
    if is_hash(actual) and is_hash(trained[0]):  # Unitree's own walking has no hash
        advice = f" For its own, give the option walker={name_of(trained[0])}."
    if name == "walker":
        trained = [walker[:_SHOWN_HASH_DIGITS] for walker in trained]
        actual = actual[:_SHOWN_HASH_DIGITS]
    return Mismatch(
        f"The policy was trained with the {name} {' or '.join(trained)}, but this is {actual}. "
        f"To run it all the same, give the command --allow {name}, or in Python put "
        f":allow={name} behind its path.{advice}"
    )
