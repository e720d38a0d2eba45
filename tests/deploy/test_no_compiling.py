"""Numba must neither compile nor load a function inside a real-time loop.

Other tests would have loaded the functions already, so each check runs in a new process.
"""

import subprocess
import sys

import numpy as np
import pytest
from numba.core import event

from deploy_g1.standin import tables
from deploy_g1.standin.body import Body
from deploy_g1.standin.onboard import Onboard
from deploy_g1.standin.options import Options
from mate_envs.robot.actions import WHOLE_BODY
from mate_envs.scene.build import SUBSTEPS
from tests.deploy.test_supervisor import Bench
from tests.helpers import ROOT

#: Numba takes this lock to compile a function, and also to load one from its cache.
COMPILER_LOCK = "numba:compiler_lock"


def control_loop():
    bench = Bench(we_balance=True, latency_s=0.02)
    motion = bench.supervisor.motion
    with event.install_recorder(COMPILER_LOCK) as recorder:
        for build in (5, 6):
            bench.state.mode_machine = build
            assert bench.begin().walk() == 0.3
            motion.layout.checked(np.frombuffer(motion.layout.ready().tobytes(), np.float32), "it")
            motion.proprioception(bench.state.readings)
            bench.state.state_age_s = 11  # so that it is armed anew
            bench.run(0.02)
            bench.state.state_age_s = 0
    assert not recorder.buffer


def bending_control_loop():
    bench = Bench(we_balance=True, latency_s=0.02, layout=WHOLE_BODY)
    with event.install_recorder(COMPILER_LOCK) as recorder:
        bench.begin().supervisor.act(WHOLE_BODY.ready() + np.eye(28)[19], bench.now + 0.1)
        assert bench.run(0.1) == "running"
        bench.motion.proprioception(bench.state.readings)
    assert not recorder.buffer


def standin_loop():
    body = Body(Options("BottleRelay", model_error=True))
    body.set_scene(0, keep_posture=False, arms=np.array(tables.HANGING_ARMS))
    onboard = Onboard(variant=5, latency_s=0, ranges=body.ranges)
    with event.install_recorder(COMPILER_LOCK) as recorder:
        while body.simulation.milestone == 0:
            assert body.simulation.tick < 1500, "The partner did not reach the first milestone."
            onboard.balance(body.control(onboard.walk(), in_trial=True))
            body.shove(0)
            for _ in range(SUBSTEPS):
                body.drive(onboard.commands())
                body.simulation.integrate(1)
                body.encoders()
                body.imu()
            body.simulation.finish_tick()
        assert not body.true_state()["fallen"]
        body.set_scene(1, keep_posture=True)
    assert not recorder.buffer


@pytest.mark.parametrize("loop", [control_loop, bending_control_loop, standin_loop])
def test_all_is_compiled_before_the_loop_begins(loop):
    code = f"from {__name__} import {loop.__name__}; {loop.__name__}()"
    result = subprocess.run([sys.executable, "-c", code], cwd=ROOT, capture_output=True, text=True)
    assert result.returncode == 0, result.stderr
