"""The experts of Push Hospital Bed."""

from mate_envs.authoring import Robot, Skill, hesitate, hold_open, push, take_handle, wait_for


def opener(me: Robot) -> Skill:
    """Let `me` hold the door open."""
    yield from hold_open(me, "door", 1.75)


def porter(me: Robot) -> Skill:
    """Let `me` take the bed, wait for the door to be open, and push until the handle is through."""
    yield from take_handle(me, "bed/handle")
    yield from wait_for(
        me, lambda: me.world.joint("door/hinge")[0] > 1.5, watching="door", for_s=0.3
    )
    yield from hesitate(me)
    me.decide_on("doorway")
    handle_to_middle_m = me.pose_of("bed/handle").error_to(me.pose_of("bed"))[0]
    yield from push(me, "bed", me.pose_of("doorway").moved(handle_to_middle_m + 0.35))


SCRIPTS = {"opener": opener, "porter": porter}
