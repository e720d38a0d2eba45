"""An OpenXR session with an OpenGL context, and its loop of frames."""

import contextlib
import ctypes
import math
import secrets
import sys
import time
from collections.abc import Iterator
from typing import Any

import xr
from mujoco.glfw import GLContext
from xr.utils.gl import GLXGraphicsBinding, WGLGraphicsBinding

from mate_envs.base.errors import SetupError
from mate_envs.rendering.opengl import has_display
from mate_teleop.protocol import RawPose

STEREO = xr.ViewConfigurationType.PRIMARY_STEREO
_TRACKED = (
    xr.SpaceLocationFlags.POSITION_TRACKED_BIT | xr.SpaceLocationFlags.ORIENTATION_TRACKED_BIT
)
_ENDS = (xr.SessionState.EXITING, xr.SessionState.LOSS_PENDING)


def raw_pose(pose: xr.Posef) -> RawPose:
    place, turn = pose.position, pose.orientation
    return place.x, place.y, place.z, turn.x, turn.y, turn.z, turn.w


class Runtime:
    """What it opens, ``stack`` closes."""

    def __init__(self, stack: contextlib.ExitStack) -> None:
        if not has_display():
            raise SetupError(
                "The OpenXR client needs a display for its OpenGL context, and there is none."
            )
        try:
            wanted = xr.InstanceCreateInfo(
                application_info=xr.ApplicationInfo("MATE", api_version=xr.Version(1, 0, 0)),
                enabled_extension_names=[xr.KHR_OPENGL_ENABLE_EXTENSION_NAME],
            )
            self.instance = xr.create_instance(wanted)
            stack.callback(xr.destroy_instance, self.instance)
            self.system = xr.get_system(
                self.instance, xr.SystemGetInfo(form_factor=xr.FormFactor.HEAD_MOUNTED_DISPLAY)
            )
        except xr.XrException as error:
            raise SetupError(
                f"No OpenXR runtime with a headset answers. Start SteamVR or Monado. ({error})"
            ) from None
        self._open_session(stack)
        offered, kinds = xr.enumerate_reference_spaces(self.session), xr.ReferenceSpaceType
        self._room_kind = kinds.STAGE if kinds.STAGE in offered else kinds.LOCAL
        self.room = self._reference(self._room_kind)
        self.head = self._reference(kinds.VIEW)
        #: Changes when the user recentres the room.
        self.space_number, self._recentred_at_ns = secrets.randbits(31), math.inf
        self._state, self._running = xr.SessionState.IDLE, False

    def _open_session(self, stack: contextlib.ExitStack) -> None:
        # A runtime refuses a session to whoever has not asked for these.
        address = xr.get_instance_proc_addr(self.instance, "xrGetOpenGLGraphicsRequirementsKHR")
        ask = ctypes.cast(address, xr.PFN_xrGetOpenGLGraphicsRequirementsKHR)
        ask(self.instance, self.system, ctypes.byref(xr.GraphicsRequirementsOpenGLKHR()))
        context = GLContext(
            64, 64
        )  # MuJoCo's has the compatibility profile that it needs, and pyopenxr's has not
        stack.callback(context.free)
        self._binding = (WGLGraphicsBinding if sys.platform == "win32" else GLXGraphicsBinding)(
            context
        )
        self.session = xr.create_session(
            self.instance, xr.SessionCreateInfo(system_id=self.system, next=self._binding.pointer)
        )
        stack.callback(xr.destroy_session, self.session)

    def _reference(self, kind: xr.ReferenceSpaceType) -> xr.Space:
        return xr.create_reference_space(
            self.session, xr.ReferenceSpaceCreateInfo(reference_space_type=kind)
        )

    @property
    def device(self) -> str:
        runtime = xr.get_instance_properties(self.instance).runtime_name.decode(errors="replace")
        headset = xr.get_system_properties(self.instance, self.system).system_name.decode(
            errors="replace"
        )
        return f"OpenXR: {headset} on {runtime}"[:200]

    @property
    def focused(self) -> bool:
        """Not behind the system's menu, nor with the headset off."""
        return bool(self._state == xr.SessionState.FOCUSED)

    def locate(self, space: xr.Space, time_ns: int) -> RawPose | None:
        location = xr.locate_space(space, self.room, time_ns)
        return raw_pose(location.pose) if location.location_flags & _TRACKED == _TRACKED else None

    def _events(self) -> Iterator[xr.EventDataBuffer]:
        with contextlib.suppress(xr.EventUnavailable):
            while True:
                yield xr.poll_event(self.instance)

    def _goes_on(self) -> bool:
        for event in self._events():
            if event.type == xr.StructureType.EVENT_DATA_REFERENCE_SPACE_CHANGE_PENDING:
                moved = ctypes.cast(
                    ctypes.byref(event), ctypes.POINTER(xr.EventDataReferenceSpaceChangePending)
                ).contents
                if moved.reference_space_type == self._room_kind:
                    self._recentred_at_ns = moved.change_time
            elif event.type == xr.StructureType.EVENT_DATA_INSTANCE_LOSS_PENDING:
                self._state = xr.SessionState.LOSS_PENDING
            elif event.type == xr.StructureType.EVENT_DATA_SESSION_STATE_CHANGED:
                change = ctypes.cast(
                    ctypes.byref(event), ctypes.POINTER(xr.EventDataSessionStateChanged)
                )
                self._state = xr.SessionState(change.contents.state)
                if self._state == xr.SessionState.READY:
                    xr.begin_session(self.session, xr.SessionBeginInfo(STEREO))
                    self._running = True
                elif self._state == xr.SessionState.STOPPING:
                    xr.end_session(self.session)
                    self._running = False
        return self._state not in _ENDS

    def frames(self) -> Iterator[tuple[xr.FrameState | None, list[Any]]]:
        """Each frame, with a list to put its layers in. While the headset sleeps, None comes ten times a second."""
        while self._goes_on():
            layers: list[Any] = []
            if not self._running:
                time.sleep(0.1)
                yield None, layers
                continue
            state = xr.wait_frame(self.session)
            xr.begin_frame(self.session)
            if state.predicted_display_time >= self._recentred_at_ns:
                self.space_number, self._recentred_at_ns = self.space_number + 1, math.inf
            yield state, layers
            pointers = [ctypes.byref(layer) for layer in layers]
            xr.end_frame(
                self.session,
                xr.FrameEndInfo(
                    state.predicted_display_time, xr.EnvironmentBlendMode.OPAQUE, layers=pointers
                ),
            )
