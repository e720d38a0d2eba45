"""Both controllers, through OpenXR's actions."""

import contextlib
import ctypes
from typing import Any

import xr

from mate_envs.robot import g1
from mate_teleop.openxr.runtime import Runtime
from mate_teleop.protocol import Hand

_KIND = xr.ActionType
#: Each action's kind and place on a controller.
_ACTIONS = {
    "pose": (_KIND.POSE_INPUT, "input/grip/pose"),
    "trigger": (_KIND.FLOAT_INPUT, "input/trigger/value"),
    "clutch": (_KIND.FLOAT_INPUT, "input/squeeze/{squeeze}"),
    "stick": (_KIND.VECTOR2F_INPUT, "input/thumbstick"),
    "click": (_KIND.BOOLEAN_INPUT, "input/thumbstick/click"),
    "primary": (_KIND.BOOLEAN_INPUT, "input/{buttons[0]}/click"),
    "secondary": (_KIND.BOOLEAN_INPUT, "input/{buttons[1]}/click"),
    "pulse": (_KIND.VIBRATION_OUTPUT, "output/haptic"),
}
# The left and right buttons, and the squeeze: an Index controller's "value" is already 1 in a relaxed hand.
# Runtimes map other controllers onto these.
_PROFILES = {
    "oculus/touch_controller": (("xy", "ab"), "value"),
    "valve/index_controller": (("ab", "ab"), "force"),
}
_PULSE_NS = 60_000_000


class Controllers:
    def __init__(self, runtime: Runtime) -> None:
        self._runtime, session = runtime, runtime.session
        self._hands = [self._path(f"/user/hand/{side}") for side in g1.SIDES]
        self._set = xr.create_action_set(
            runtime.instance, xr.ActionSetCreateInfo("drive", "Drive the robot")
        )
        self._actions = {
            name: xr.create_action(
                self._set,
                xr.ActionCreateInfo(
                    name, kind, subaction_paths=self._hands, localized_action_name=name.title()
                ),
            )
            for name, (kind, _) in _ACTIONS.items()
        }
        for profile, layout in _PROFILES.items():
            self._suggest(profile, *layout)
        xr.attach_session_action_sets(
            session, xr.SessionActionSetsAttachInfo(action_sets=[self._set])
        )
        self._grips = [
            xr.create_action_space(session, xr.ActionSpaceCreateInfo(self._actions["pose"], hand))
            for hand in self._hands
        ]

    def _path(self, text: str) -> Any:
        return xr.string_to_path(self._runtime.instance, text)

    def _suggest(self, profile: str, buttons: tuple[str, str], squeeze: str) -> None:
        bindings = [
            xr.ActionSuggestedBinding(
                self._actions[name],
                self._path(f"/user/hand/{side}/{place.format(buttons=own, squeeze=squeeze)}"),
            )
            for name, (_, place) in _ACTIONS.items()
            for side, own in zip(g1.SIDES, buttons, strict=True)
        ]
        suggestion = xr.InteractionProfileSuggestedBinding(
            self._path(f"/interaction_profiles/{profile}"), suggested_bindings=bindings
        )
        xr.suggest_interaction_profile_bindings(self._runtime.instance, suggestion)

    def _hand(self, number: int, time_ns: int) -> Hand:
        def state(get: Any, name: str) -> Any:
            return get(
                self._runtime.session,
                xr.ActionStateGetInfo(self._actions[name], self._hands[number]),
            ).current_state

        stick = state(xr.get_action_state_vector2f, "stick")
        trigger, squeeze = (
            min(1.0, max(0.0, state(xr.get_action_state_float, name)))
            for name in ("trigger", "clutch")
        )
        rightward, forward = (min(1.0, max(-1.0, value)) for value in (stick.x, stick.y))
        primary, secondary = (
            bool(state(xr.get_action_state_boolean, name)) for name in ("primary", "secondary")
        )
        return Hand(
            self._runtime.locate(self._grips[number], time_ns),
            trigger,
            squeeze,
            (rightward, forward),
            (primary, secondary),
        )

    def read(self, time_ns: int) -> tuple[Hand, Hand]:
        try:
            xr.sync_actions(
                self._runtime.session,
                xr.ActionsSyncInfo(active_action_sets=[xr.ActiveActionSet(self._set)]),
            )
        except xr.SessionNotFocused:
            return Hand(), Hand()
        return self._hand(0, time_ns), self._hand(1, time_ns)

    def stick_pressed(self, number: int) -> bool:
        """Whether that controller's stick was pressed in at the last ``read``."""
        wanted = xr.ActionStateGetInfo(self._actions["click"], self._hands[number])
        return bool(xr.get_action_state_boolean(self._runtime.session, wanted).current_state)

    def pulse(self, number: int) -> None:
        vibration = xr.HapticVibration(
            duration=_PULSE_NS, frequency=xr.FREQUENCY_UNSPECIFIED, amplitude=0.6
        )
        header = ctypes.cast(ctypes.byref(vibration), ctypes.POINTER(xr.HapticBaseHeader)).contents
        with contextlib.suppress(xr.SessionNotFocused):
            xr.apply_haptic_feedback(
                self._runtime.session,
                xr.HapticActionInfo(self._actions["pulse"], self._hands[number]),
                header,
            )
