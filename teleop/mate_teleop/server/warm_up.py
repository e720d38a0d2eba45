"""Runs the code of a tick once before the server starts, so that Numba compiles nothing in it."""

from mate_envs.motion.ik import shared_ik
from mate_envs.robot import g1
from mate_teleop.protocol import VERSION, Hello
from mate_teleop.retarget.inverse import InverseRetargeter
from mate_teleop.server.feed import Feed
from mate_teleop.session import Session
from mate_teleop.session.episode_buffer import EpisodeBuffer
from mate_teleop.session.operator import Operator
from mate_teleop.session.status import status

_HELLO = Hello(VERSION, "", True, "warm-up", "none", "warm-up client", virtual=True)


def warm_up(session: Session) -> None:
    """Record one tick with a made-up operator in each robot, drop it, and reset the scene.

    The partners are not asked, since a user's driver may count its calls or talk to a server.

    Args:
        session: A session that nobody has joined yet.
    """
    env = session.env
    tracking = InverseRetargeter(env.layout)(env.layout.ready())
    operators = {}
    for agent in env.possible_agents:
        operator = Operator(_HELLO, env.layout, now=0)
        operator.receive(tracking)
        operator.tick(now=1)
        operators[agent] = operator
    buffer = EpisodeBuffer(env, operators)
    buffer.advance()
    for rule in env.task.milestones:  # a tick tests only the next one
        rule.condition(env.simulation.world)
    for side in g1.SIDES:  # for expert partners
        shared_ik(side)
    Feed(session).send(peers=[], time_s=0.0)
    status(session, seat=None)
    buffer.finish()
    session.reset_scene()
