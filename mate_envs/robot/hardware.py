"""Ways in which a real G1 may differ from Menagerie's model, to try a policy with them first."""

from dataclasses import asdict, dataclass

import mujoco

from mate_envs.base.errors import unknown
from mate_envs.base.json_types import Json
from mate_envs.base.options import flag
from mate_envs.robot import g1

TORQUE_LIMITS = ("menagerie", "urdf")
#: The joints that Unitree's waist lock holds at zero.
LOCKED_JOINTS = ("waist_roll", "waist_pitch")
#: Their places in `g1.JOINT_NAMES`.
LOCKED = [g1.JOINT_NAMES.index(name) for name in LOCKED_JOINTS]
# Unitree's URDFs give these joints 35 N m, where Menagerie gives 50. They give no other joint less
# torque than Menagerie does.
_WEAKER_JOINTS = (
    *LOCKED_JOINTS,
    *(f"{side}_ankle_{axis}" for side in g1.SIDES for axis in ("pitch", "roll")),
)
_URDF_TORQUE_NM = 35.0


@dataclass(frozen=True)
class Hardware:
    """The environment's options of the same names. They apply to every robot of a scene.

    Attributes:
        locked_waist: Whether the waist's roll and pitch are held at zero.
        torque_limits: `"menagerie"`, or `"urdf"` for the weaker ankles and waist of Unitree's URDF.
    """

    locked_waist: bool = False
    torque_limits: str = "menagerie"

    def __post_init__(self) -> None:
        flag("locked_waist", self.locked_waist)
        if self.torque_limits not in TORQUE_LIMITS:
            raise unknown("torque_limits", self.torque_limits, TORQUE_LIMITS)

    def changed_options(self) -> dict[str, Json]:
        """Returns the options whose values are not the default, sorted by name."""
        defaults = asdict(DEFAULT_HARDWARE)
        options = sorted(asdict(self).items())
        return {name: value for name, value in options if value != defaults[name]}

    def apply(self, robot: mujoco.MjSpec) -> None:
        """Give `robot`, the spec of one G1, this hardware."""
        if self.torque_limits == "urdf":
            for name in _WEAKER_JOINTS:
                robot.joint(f"{name}_joint").actfrcrange = (-_URDF_TORQUE_NM, _URDF_TORQUE_NM)
        if self.locked_waist:
            # The joints stay in the model, so that observations and episodes keep their columns.
            for name in LOCKED_JOINTS:
                lock = robot.add_equality(
                    name=f"{name}_lock", type=mujoco.mjtEq.mjEQ_JOINT, name1=f"{name}_joint"
                )
                lock.data[:] = 0
                lock.solref = (0.01, 1)
                lock.solimp = (0.999, 0.999, 0.001, 0.5, 2)


DEFAULT_HARDWARE = Hardware()


def has_locked_waist(scene: mujoco.MjModel) -> bool:
    """Whether `scene` was built with `locked_waist`. This needs none of an episode's options."""
    names = [scene.equality(index).name for index in range(scene.neq)]
    return any(name.endswith(f"/{LOCKED_JOINTS[0]}_lock") for name in names)
