from mate_envs.drivers.experts.handling import let_go, set_down
from mate_envs.drivers.experts.skills import grip, pause
from tests.helpers import at_milestone, outcome, perform


def test_a_bottle_that_is_put_down_on_the_way_is_no_handoff():
    def put_back(me):
        yield from set_down(me, "bottle", me.position("bottle") * (1, 1, 0) + (0, 0, 0.78))

    assert perform(at_milestone("BottleHandoff", 1), 5, robot_0=put_back) == outcome(
        1, "bottle_rested"
    )


def test_letting_go_before_the_taker_holds_drops_it():
    def open_hand(me):
        yield from grip(me, "right", 0, 0.1)

    env = at_milestone("BottleHandoff", 1)
    perform(env, 3, robot_0="expert")
    assert perform(env, 3, robot_0=open_hand) == outcome(1, "bottle_dropped")


def test_the_giver_must_let_go():
    env = at_milestone("BottleHandoff", 2)
    assert perform(env, 4, robot_1="expert") == outcome(2)
    assert env.simulation.world.held_by("bottle", "robot_0") & env.simulation.world.held_by(
        "bottle", "robot_1"
    )


def test_it_is_not_handed_over_if_the_taker_lets_go_again():
    def refuse(me):
        yield from pause(me, 0.3)
        yield from let_go(me, "right")

    assert perform(at_milestone("BottleHandoff", 2), 4, robot_1=refuse) == outcome(2)
