"""The stand-in, a program that drives it, and a listener on the wire between them."""

import contextlib
import functools
import json
import os
import signal
import subprocess
import sys
import time
from pathlib import Path

import gymnasium as gym
import numpy as np

from deploy_g1.client import connection
from deploy_g1.protocol import sdk
from deploy_g1.protocol.settings import ConnectionSettings

INSIDE = bool(os.environ.get("MATE_TESTS_INSIDE"))


def real_env(**options):
    return gym.make(
        "deploy_g1:deploy_g1/G1Real-v0", **{"task": "BottleRelay", "interface": "lo", **options}
    )


def until(condition, seconds=10):
    deadline = time.monotonic() + seconds
    while not (found := condition()):
        assert time.monotonic() < deadline, "It did not happen."
        time.sleep(0.02)
    return found


@functools.cache
def bus():
    return sdk.Bus("lo", 1)


def control_pid():
    found = connection.Connection.to_running(ConnectionSettings("lo"))
    if not found:
        return None
    found.channel.close()
    return found.channel.pid


def end_control_process():
    if pid := control_pid():
        with contextlib.suppress(ProcessLookupError):
            os.kill(pid, signal.SIGKILL)
        until(lambda: not control_pid())


class Standin:
    def __init__(self, *flags):
        line = [sys.executable, "-m", "mate_cli", "deploy", "standin", "BottleRelay"]
        line += ["--json", "--camera-fps", "15"]
        self.process = subprocess.Popen(
            [*line, *flags], stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True
        )
        self.next("ready")

    def next(self, *events):
        while (event := json.loads(self.process.stdout.readline()))["event"] not in events:
            pass
        return event

    def enter(self, command):
        print(command, file=self.process.stdin, flush=True)
        return self.next(command.split()[0], "error")

    def stands_still(self):
        def settled():
            before = self.enter("status")
            time.sleep(0.4)
            after = self.enter("status")
            assert not after["fallen"]
            return np.allclose(before["place"][:2], after["place"][:2], atol=0.015)

        return until(settled, 5)

    def restart(self):
        end_control_process()
        time.sleep(0.1)  # its last messages are still on their way
        self.enter("restart")

    def close(self):
        end_control_process()
        if self.process.poll() is None:
            self.process.send_signal(signal.SIGINT)
            self.process.communicate(timeout=20)


@contextlib.contextmanager
def standin(*flags):
    """Outside the private network, nothing is started."""
    with contextlib.closing(Standin(*flags)) if INSIDE else contextlib.nullcontext() as robot:
        yield robot


@contextlib.contextmanager
def program(walking, **how):
    """It has walked and waved for a second when this is entered."""
    line = [sys.executable, str(Path(__file__).with_name("walk_and_wave.py")), walking]
    with subprocess.Popen(
        line, **{"stdin": subprocess.DEVNULL, **how}, stdout=subprocess.PIPE, text=True
    ) as process:
        try:
            said = process.stdout.readline()
            assert said == "walking\n", (
                f"It ended with {said.strip() or 'an error'} before it had walked."
            )
            yield process
        finally:
            process.kill()


class Wire:
    """Every command from now on, with the time at which it was sent."""

    def __init__(self):
        kinds = {
            "rt/lowcmd": ("unitree_hg", "LowCmd"),
            "rt/arm_sdk": ("unitree_hg", "LowCmd"),
            "rt/dex3/right/cmd": ("unitree_hg", "HandCmd"),
            "rt/api/sport/request": ("unitree_api", "Request"),
            "rt/mate/phase": ("std_msgs", "String"),
        }
        self._readers = {
            topic: bus().reader(topic, sdk.message(*kind), 1000) for topic, kind in kinds.items()
        }
        self._heard = {topic: [] for topic in kinds}

    def sent(self, topic, after=0, before=np.inf):
        self._heard[topic] += self._readers[topic].take()
        return [each for each in self._heard[topic] if after < sent_at(each) < before]

    def motors(self, topic, field, **when):
        return np.array(
            [
                [getattr(motor, field) for motor in each.motor_cmd]
                for each in self.sent(topic, **when)
            ]
        )

    def calls(self, api, **when):
        requests = self.sent("rt/api/sport/request", **when)
        return [
            json.loads(each.parameter) for each in requests if each.header.identity.api_id == api
        ]

    def phase(self, phase, after):
        """Waits for it, and returns its reason and its time."""
        first = until(
            lambda: [
                each for each in self.sent("rt/mate/phase", after) if f'"{phase}"' in each.data
            ]
        )[0]
        return json.loads(first.data)["reason"], sent_at(first)


def sent_at(message):
    return message.sample_info.source_timestamp / 1e9
