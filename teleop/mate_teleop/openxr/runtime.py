"""An OpenXR session with an OpenGL context, and its frame loop."""

import contextlib
import ctypes
import math
import secrets
import sys
import time
from collections.abc import Iterator

import xr
from mujoco.glfw import GLContext
from xr.utils.gl import GLXGraphicsBinding, WGLGraphicsBinding

from mate_envs.base.errors import SetupError
from mate_envs.rendering.classic.opengl import has_display
from mate_teleop.protocol import RawPose

STEREO = xr.ViewConfigurationType.PRIMARY_STEREO
NO_HAND_TRACKING = (
    "This headset or its OpenXR runtime does not track hands. "
    "Turn hand tracking on in its settings, or use controllers and leave --hands out."
)
_TRACKED = (
    xr.SpaceLocationFlags.POSITION_TRACKED_BIT | xr.SpaceLocationFlags.ORIENTATION_TRACKED_BIT
)
_FINAL_STATES = (xr.SessionState.EXITING, xr.SessionState.LOSS_PENDING)
_ASLEEP_PERIOD_S = 0.1


def raw_pose(pose: xr.Posef) -> RawPose:
    """Returns an OpenXR `pose` as the protocol has it."""
    position = pose.position
    quat = pose.orientation
    return position.x, position.y, position.z, quat.x, quat.y, quat.z, quat.w


def tracked_pose(location: xr.SpaceLocation | xr.HandJointLocationEXT) -> RawPose | None:
    """Returns the pose of a `location`, or None if the runtime only guesses it."""
    if location.location_flags & _TRACKED != _TRACKED:
        return None
    return raw_pose(location.pose)


class Runtime:
    """The connection to the headset.

    Args:
        stack: It closes whatever is opened here.
        tracks_hands: Whether bare hands are to be tracked. The runtime must be able to.

    Attributes:
        room: The space that poses are given in.
        head: The space that moves with the headset.
        space_number: Changes when the user recentres the room.
    """

    def __init__(self, stack: contextlib.ExitStack, tracks_hands: bool = False) -> None:
        if not has_display():
            raise SetupError(
                "The OpenXR client needs a display for its OpenGL context, and there is none."
            )
        self._find_headset(stack, tracks_hands)
        self._open_session(stack)
        # OpenXR's "stage" has its origin on the floor. Not every runtime offers it.
        if xr.ReferenceSpaceType.STAGE in xr.enumerate_reference_spaces(self.session):
            self._room_type = xr.ReferenceSpaceType.STAGE
        else:
            self._room_type = xr.ReferenceSpaceType.LOCAL
        self.room = self._reference_space(self._room_type)
        self.head = self._reference_space(xr.ReferenceSpaceType.VIEW)
        self.space_number = secrets.randbits(31)
        self._recentre_time_ns = math.inf
        self._state = xr.SessionState.IDLE
        self._running = False

    @property
    def device(self) -> str:
        """The names of the headset and the runtime, as a hello's `device`."""
        runtime_name = xr.get_instance_properties(self.instance).runtime_name
        headset_name = xr.get_system_properties(self.instance, self.system).system_name
        runtime = runtime_name.decode(errors="replace")
        headset = headset_name.decode(errors="replace")
        return f"OpenXR: {headset} on {runtime}"[:200]

    @property
    def focused(self) -> bool:
        """False behind the system's menu, and with the headset off."""
        return bool(self._state == xr.SessionState.FOCUSED)

    def locate(self, space: xr.Space, time_ns: int) -> RawPose | None:
        """Returns the pose of `space` in the room at `time_ns`, or None if it is not tracked."""
        return tracked_pose(xr.locate_space(space, self.room, time_ns))

    def frames(self) -> Iterator[tuple[xr.FrameState | None, list[ctypes.Structure]]]:
        """Run the frame loop, until the runtime ends the session.

        Yields:
            Each frame's state, with a list to put its layers in. While the headset sleeps, the
            state is None, ten times a second.
        """
        while True:
            self._handle_events()
            if self._state in _FINAL_STATES:
                return
            layers: list[ctypes.Structure] = []
            if not self._running:
                time.sleep(_ASLEEP_PERIOD_S)
                yield None, layers
                continue
            state = xr.wait_frame(self.session)
            xr.begin_frame(self.session)
            if state.predicted_display_time >= self._recentre_time_ns:
                self.space_number += 1
                self._recentre_time_ns = math.inf
            yield state, layers
            pointers = [ctypes.byref(layer) for layer in layers]
            end_info = xr.FrameEndInfo(
                state.predicted_display_time, xr.EnvironmentBlendMode.OPAQUE, layers=pointers
            )
            xr.end_frame(self.session, end_info)

    def _find_headset(self, stack: contextlib.ExitStack, tracks_hands: bool) -> None:
        extensions = [xr.KHR_OPENGL_ENABLE_EXTENSION_NAME]
        try:
            if tracks_hands:
                extensions.append(xr.EXT_HAND_TRACKING_EXTENSION_NAME)
                offered = xr.enumerate_instance_extension_properties()
                if extensions[-1] not in [each.extension_name.decode() for each in offered]:
                    raise SetupError(NO_HAND_TRACKING)
            instance_info = xr.InstanceCreateInfo(
                application_info=xr.ApplicationInfo("MATE", api_version=xr.Version(1, 0, 0)),
                enabled_extension_names=extensions,
            )
            self.instance = xr.create_instance(instance_info)
            stack.callback(xr.destroy_instance, self.instance)
            system_info = xr.SystemGetInfo(form_factor=xr.FormFactor.HEAD_MOUNTED_DISPLAY)
            self.system = xr.get_system(self.instance, system_info)
        except xr.XrException as error:
            raise SetupError(
                f"No OpenXR runtime with a headset answers. Start SteamVR or Monado. ({error})"
            ) from None

    def _open_session(self, stack: contextlib.ExitStack) -> None:
        # A runtime refuses a session to a program that has not asked for these requirements.
        address = xr.get_instance_proc_addr(self.instance, "xrGetOpenGLGraphicsRequirementsKHR")
        get_requirements = ctypes.cast(address, xr.PFN_xrGetOpenGLGraphicsRequirementsKHR)
        requirements = xr.GraphicsRequirementsOpenGLKHR()
        get_requirements(self.instance, self.system, ctypes.byref(requirements))

        # MuJoCo needs OpenGL's compatibility profile. Its context has that, and pyopenxr's has not.
        context = GLContext(64, 64)
        stack.callback(context.free)
        binding_class = WGLGraphicsBinding if sys.platform == "win32" else GLXGraphicsBinding
        self._binding = binding_class(context)
        session_info = xr.SessionCreateInfo(system_id=self.system, next=self._binding.pointer)
        self.session = xr.create_session(self.instance, session_info)
        stack.callback(xr.destroy_session, self.session)

    def _reference_space(self, space_type: xr.ReferenceSpaceType) -> xr.Space:
        info = xr.ReferenceSpaceCreateInfo(reference_space_type=space_type)
        return xr.create_reference_space(self.session, info)

    def _handle_events(self) -> None:
        while True:
            try:
                event = xr.poll_event(self.instance)
            except xr.EventUnavailable:
                return
            pointer = ctypes.byref(event)
            if event.type == xr.StructureType.EVENT_DATA_REFERENCE_SPACE_CHANGE_PENDING:
                move_type = ctypes.POINTER(xr.EventDataReferenceSpaceChangePending)
                move = ctypes.cast(pointer, move_type).contents
                if move.reference_space_type == self._room_type:
                    self._recentre_time_ns = move.change_time
            elif event.type == xr.StructureType.EVENT_DATA_INSTANCE_LOSS_PENDING:
                self._state = xr.SessionState.LOSS_PENDING
            elif event.type == xr.StructureType.EVENT_DATA_SESSION_STATE_CHANGED:
                change_type = ctypes.POINTER(xr.EventDataSessionStateChanged)
                change = ctypes.cast(pointer, change_type).contents
                self._enter_state(xr.SessionState(change.state))

    def _enter_state(self, state: xr.SessionState) -> None:
        self._state = state
        if state == xr.SessionState.READY:
            xr.begin_session(self.session, xr.SessionBeginInfo(STEREO))
            self._running = True
        elif state == xr.SessionState.STOPPING:
            xr.end_session(self.session)
            self._running = False
