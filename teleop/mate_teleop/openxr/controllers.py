"""Both controllers, through OpenXR's actions. A `side` is 0 for left and 1 for right."""

import contextlib
import ctypes
from typing import NamedTuple

import xr

from mate_envs.robot import g1
from mate_teleop.openxr.runtime import Runtime
from mate_teleop.protocol import Hand


class _Control(NamedTuple):
    """The type of an OpenXR action, and its path on a controller."""

    type: xr.ActionType
    path: str


class _Profile(NamedTuple):
    """A make of controller: each side's two buttons, and the measure of the squeeze."""

    buttons: tuple[tuple[str, str], tuple[str, str]]
    squeeze: str


_CONTROLS = {
    "pose": _Control(xr.ActionType.POSE_INPUT, "input/grip/pose"),
    "trigger": _Control(xr.ActionType.FLOAT_INPUT, "input/trigger/value"),
    "squeeze": _Control(xr.ActionType.FLOAT_INPUT, "input/squeeze/{squeeze}"),
    "stick": _Control(xr.ActionType.VECTOR2F_INPUT, "input/thumbstick"),
    "click": _Control(xr.ActionType.BOOLEAN_INPUT, "input/thumbstick/click"),
    "primary": _Control(xr.ActionType.BOOLEAN_INPUT, "input/{primary}/click"),
    "secondary": _Control(xr.ActionType.BOOLEAN_INPUT, "input/{secondary}/click"),
    "pulse": _Control(xr.ActionType.VIBRATION_OUTPUT, "output/haptic"),
}
# Runtimes map other controllers onto these. The squeeze "value" of an Index controller is already
# 1 in a relaxed hand, so its "force" is used.
_PROFILES = {
    "oculus/touch_controller": _Profile((("x", "y"), ("a", "b")), "value"),
    "valve/index_controller": _Profile((("a", "b"), ("a", "b")), "force"),
}
_PULSE_NS = 60_000_000


def _clip(value: float, low: float) -> float:
    """The server refuses an input with a value out of range."""
    return min(1.0, max(low, value))


class Controllers:
    """Reads the controllers, and makes them vibrate.

    Args:
        runtime: The OpenXR session.
    """

    def __init__(self, runtime: Runtime) -> None:
        self._runtime = runtime
        self._session = runtime.session
        self._hand_paths = [self._path(f"/user/hand/{side}") for side in g1.SIDES]
        set_info = xr.ActionSetCreateInfo("drive", "Drive the robot")
        self._action_set = xr.create_action_set(runtime.instance, set_info)
        self._actions = {}
        for name, control in _CONTROLS.items():
            info = xr.ActionCreateInfo(
                name,
                control.type,
                subaction_paths=self._hand_paths,
                localized_action_name=name.title(),
            )
            self._actions[name] = xr.create_action(self._action_set, info)
        for name, profile in _PROFILES.items():
            self._suggest_bindings(name, profile)
        attach_info = xr.SessionActionSetsAttachInfo(action_sets=[self._action_set])
        xr.attach_session_action_sets(self._session, attach_info)
        self._grip_spaces = []
        for path in self._hand_paths:
            space_info = xr.ActionSpaceCreateInfo(self._actions["pose"], path)
            self._grip_spaces.append(xr.create_action_space(self._session, space_info))

    def read(self, time_ns: int) -> tuple[Hand, Hand]:
        """Returns the left and the right controller, with the poses predicted for `time_ns`."""
        sync_info = xr.ActionsSyncInfo(active_action_sets=[xr.ActiveActionSet(self._action_set)])
        try:
            xr.sync_actions(self._session, sync_info)
        except xr.SessionNotFocused:
            return Hand(), Hand()
        return self._hand(0, time_ns), self._hand(1, time_ns)

    def stick_pressed(self, side: int) -> bool:
        """Whether the stick on that `side` was pressed in at the last `read`."""
        return self._is_down("click", side)

    def pulse(self, side: int) -> None:
        """Make the controller on that `side` vibrate briefly."""
        vibration = xr.HapticVibration(
            duration=_PULSE_NS, frequency=xr.FREQUENCY_UNSPECIFIED, amplitude=0.6
        )
        header = ctypes.cast(ctypes.byref(vibration), ctypes.POINTER(xr.HapticBaseHeader)).contents
        info = xr.HapticActionInfo(self._actions["pulse"], self._hand_paths[side])
        with contextlib.suppress(xr.SessionNotFocused):
            xr.apply_haptic_feedback(self._session, info, header)

    def _path(self, text: str) -> xr.Path:
        return xr.string_to_path(self._runtime.instance, text)

    def _suggest_bindings(self, profile_name: str, profile: _Profile) -> None:
        bindings = []
        for name, control in _CONTROLS.items():
            for side, (primary, secondary) in zip(g1.SIDES, profile.buttons, strict=True):
                path = control.path.format(
                    primary=primary, secondary=secondary, squeeze=profile.squeeze
                )
                full_path = self._path(f"/user/hand/{side}/{path}")
                bindings.append(xr.ActionSuggestedBinding(self._actions[name], full_path))
        suggestion = xr.InteractionProfileSuggestedBinding(
            self._path(f"/interaction_profiles/{profile_name}"), suggested_bindings=bindings
        )
        xr.suggest_interaction_profile_bindings(self._runtime.instance, suggestion)

    def _query(self, name: str, side: int) -> xr.ActionStateGetInfo:
        return xr.ActionStateGetInfo(self._actions[name], self._hand_paths[side])

    def _is_down(self, name: str, side: int) -> bool:
        state = xr.get_action_state_boolean(self._session, self._query(name, side))
        return bool(state.current_state)

    def _fraction(self, name: str, side: int) -> float:
        state = xr.get_action_state_float(self._session, self._query(name, side))
        return _clip(state.current_state, 0.0)

    def _hand(self, side: int, time_ns: int) -> Hand:
        stick_state = xr.get_action_state_vector2f(self._session, self._query("stick", side))
        stick = stick_state.current_state
        return Hand(
            pose=self._runtime.locate(self._grip_spaces[side], time_ns),
            trigger=self._fraction("trigger", side),
            squeeze=self._fraction("squeeze", side),
            stick=(_clip(stick.x, -1.0), _clip(stick.y, -1.0)),
            buttons=(self._is_down("primary", side), self._is_down("secondary", side)),
        )
