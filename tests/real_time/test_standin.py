"""Parts of the stand-in, on a clock that the tests turn. The tests play the control process."""

import json
import time

import numpy as np
import pytest

from deploy_g1.protocol import sdk
from deploy_g1.protocol.phases import PHASE_TOPIC
from deploy_g1.standin.body import Body
from deploy_g1.standin.onboard import Onboard
from deploy_g1.standin.options import Options
from deploy_g1.standin.people import People
from deploy_g1.standin.tables import WEIGHT, checksum
from tests.real_time.rig import bus, until

pytestmark = pytest.mark.dds


def test_a_restart_forgets_a_phase_that_has_not_been_read():
    people = People(bus(), Body(Options("BottleRelay")), seed=0, operator=False, report=print)
    text = sdk.message("std_msgs", "String")
    phases = sdk.Bus("lo", 1).writer(PHASE_TOPIC, text)
    announcement = {"phase": "damped", "reason": "tilt", "controlled": True, "bent": False}
    last_word = text(json.dumps(announcement))
    until(lambda: phases.write(last_word) or people.update(0) or people.controlled)
    phases.write(last_word)
    time.sleep(0.5)
    people.begin(0)
    people.update(0)
    assert not people.controlled


@pytest.mark.parametrize(("restarts", "weight"), [(False, 1), (True, 0)])
def test_a_restart_forgets_a_command_that_is_under_way(restarts, weight):
    onboard = Onboard(variant=5, latency_s=0.1, ranges=np.zeros((43, 2)))
    command = sdk.blank("LowCmd")
    command.motor_cmd[WEIGHT].q = 1.0
    command.crc = checksum(command)
    onboard.receive_arm(command)
    if restarts:
        onboard.restart(500)
    onboard.advance(0.2)
    assert onboard.weight == weight
