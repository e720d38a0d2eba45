"""Both hands without controllers, through the extension `XR_EXT_hand_tracking`."""

import contextlib
import ctypes

import xr

from mate_envs.base.errors import SetupError
from mate_teleop.openxr.runtime import NO_HAND_TRACKING, Runtime, tracked_pose
from mate_teleop.protocol import Hand, Point

_DECIMALS = 4  # keeps the input small


def _point(joint: xr.HandJointLocationEXT) -> Point:
    position = joint.pose.position
    return round(position.x, _DECIMALS), round(position.y, _DECIMALS), round(position.z, _DECIMALS)


class BareHands:
    """Reads the joints of the hands.

    Args:
        runtime: An OpenXR session that tracks hands.
        stack: It closes whatever is opened here.
    """

    def __init__(self, runtime: Runtime, stack: contextlib.ExitStack) -> None:
        self._room = runtime.room
        # pyopenxr's own `locate_hand_joints_ext` gives the runtime no array to fill.
        address = xr.get_instance_proc_addr(runtime.instance, "xrLocateHandJointsEXT")
        self._locate_joints = ctypes.cast(address, xr.PFN_xrLocateHandJointsEXT)
        self._trackers = []
        for side in (xr.HandEXT.LEFT, xr.HandEXT.RIGHT):
            info = xr.HandTrackerCreateInfoEXT(hand=side)
            try:
                tracker = xr.create_hand_tracker_ext(runtime.session, info)
            except xr.FeatureUnsupportedError:
                raise SetupError(NO_HAND_TRACKING) from None
            stack.callback(xr.destroy_hand_tracker_ext, tracker)
            self._trackers.append(tracker)

    def read(self, time_ns: int) -> tuple[Hand, Hand]:
        """Returns the left and the right hand, with the poses predicted for `time_ns`."""
        left, right = self._trackers
        return self._hand(left, time_ns), self._hand(right, time_ns)

    def _hand(self, tracker: xr.HandTrackerEXT, time_ns: int) -> Hand:
        info = xr.HandJointsLocateInfoEXT(base_space=self._room, time=time_ns)
        all_joints = (xr.HandJointLocationEXT * xr.HAND_JOINT_COUNT_EXT)()
        located = xr.HandJointLocationsEXT(joint_locations=all_joints)
        result = xr.check_result(self._locate_joints(tracker, info, ctypes.byref(located)))
        if result.is_exception():
            raise result
        # The protocol has no palm joint, which comes first. A hidden finger is estimated.
        joints = located.joint_locations[xr.HandJointEXT.WRIST :]
        wrist = tracked_pose(joints[0])
        if not located.is_active or wrist is None:
            return Hand()
        try:
            return Hand(wrist, joints=tuple(map(_point, joints)))
        except ValueError:
            return Hand()  # no hand has that shape
