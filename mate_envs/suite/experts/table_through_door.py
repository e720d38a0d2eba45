"""The experts of Table Through Door.

The front carrier has its back to the door. The rear carrier therefore takes its handle only when
the door is open, which is the front carrier's cue to lift.
"""

from mate_envs.authoring import (
    SIDES,
    Robot,
    Skill,
    Team,
    carry_load,
    hold_open,
    keep_height,
    leg_clearance,
    let_go,
    lift_load,
    lower_load,
    pause,
    step_back,
    take_handle,
    together,
    wait_for,
    walk_to,
)

TEAM = Team("table", {"robot_0": "table/handle_0", "robot_1": "table/handle_1"})


def opener(me: Robot) -> Skill:
    """Let `me` hold the door open."""
    yield from hold_open(me, "door", 1.75)


def _carry(me: Robot, partner: str) -> Skill:
    def partner_holds() -> bool:
        return bool(me.world.held_by("table", partner)[0])

    def is_lifted() -> bool:
        return bool(leg_clearance(me.world, "table")[0] > 0.015)

    handle = TEAM.holds[me.name]
    yield from take_handle(me, handle)
    yield from wait_for(me, partner_holds, watching=TEAM.holds[partner], for_s=0)
    yield from pause(me, 0.6)
    yield from lift_load(me, TEAM, height_m=0.12)
    yield from wait_for(me, is_lifted, watching=handle, for_s=0.5)
    me.decide_on("tape")
    yield from keep_height(me, TEAM, carry_load(me, TEAM, me.pose_of("mat")))
    me.decide_on("mat")
    yield from lower_load(me, TEAM)
    yield from together(*(let_go(me, side) for side in SIDES))
    if me.style.noise:  # hands that shake may keep touching the load
        yield from step_back(me, 0.15)


def rear_carrier(me: Robot) -> Skill:
    """Let `me` wait near the table until the door is open, and then carry the table forwards."""
    me.is_careful = True
    yield from walk_to(me, TEAM.stand(me, me.name).moved(-0.25), within_m=0.1)
    yield from wait_for(me, lambda: me.world.joint("door/hinge")[0] > 1.2, watching="door")
    yield from _carry(me, partner="robot_1")


def front_carrier(me: Robot) -> Skill:
    """Let `me` take the table at once, and carry it backwards when the partner holds it too."""
    me.is_careful = True
    yield from _carry(me, partner="robot_0")


SCRIPTS = {"opener": opener, "rear_carrier": rear_carrier, "front_carrier": front_carrier}
