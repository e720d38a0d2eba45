"""Punctuality, delay, traffic and memory of a server with scripted operators. Linux only.

python -m benchmarks.teleop.timing [--minutes 10] [--robots 4] [--partner DRIVER]

It is measured from outside: frames carry the time at which their tick began, on a clock that all
processes share. With `--partner`, that driver has the last robot.
"""

import contextlib
import multiprocessing
import os
import random
import socket
import struct
import tempfile
import threading
import time
from typing import NamedTuple

import numpy as np
import psutil
import typer
from msgspec.structs import replace
from typing_extensions import override

from benchmarks.teleop.server import serving
from mate_data import EpisodeStore
from mate_envs.base.clock import TICK_S
from mate_teleop.link import Identity, Link
from mate_teleop.protocol import Phase, Seen
from mate_teleop.scripted import operate

_BYTES_RECEIVED_AT = 128  # in Linux's tcp_info

_FRAME = np.dtype([("number", int), ("time_s", float), ("seq", int), ("phase", "U16")])
_INPUT = np.dtype([("seq", int), ("time_s", float)])


class ClientLog(NamedTuple):
    frames: np.ndarray
    inputs: np.ndarray
    mbit_s: float


class LoggingLink(Link):
    """Answers every frame, but shows the script only every third: all clients share the cores."""

    def __init__(self, link, name, dither_s):
        self.frames = []
        self.inputs = []
        self._dither_s = dither_s
        self._newest_input = None
        super().__init__(link, Identity(name, "benchmark", automated=True), "shapes")

    @override
    def on_update(self, update):
        frame = update.frame
        self.frames.append((frame.number, frame.time_s, frame.seq, update.status["phase"]))
        if self._newest_input is None:
            super().send(Seen(frame.number))
        else:
            time.sleep(random.uniform(0, self._dither_s))  # inputs arrive at any moment of a tick
            seq = len(self.inputs) + 1
            super().send(replace(self._newest_input, seq=seq, frame=frame.number))
            self.inputs.append((seq, time.monotonic()))
        if frame.number % 3 == 0:
            super().on_update(update)

    @override
    def send(self, message):
        self._newest_input = message

    def bytes_received(self):
        info = self._socket.socket.getsockopt(socket.IPPROTO_TCP, socket.TCP_INFO, 256)
        return struct.unpack_from("Q", info, _BYTES_RECEIVED_AT)[0]


def _operate_until_stopped(link, operators):
    with contextlib.suppress(Exception):  # the server is stopped under it
        for _ in operate(link, operators):
            pass


def _run_client(seat, url, warm_up_s, seconds, operators):
    os.nice(19)  # real clients have machines of their own
    link = LoggingLink(url, seat, dither_s=TICK_S if seat == "robot_0" else 0)
    start_s = time.monotonic()
    if seat != "spectators":
        threading.Thread(target=_operate_until_stopped, args=(link, operators), daemon=True).start()
    time.sleep(warm_up_s + seconds)
    frames = np.array(link.frames.copy(), _FRAME)
    inputs = np.array(link.inputs.copy(), _INPUT)
    mbit_s = 8e-6 * link.bytes_received() / (time.monotonic() - start_s)
    warm_s = start_s + warm_up_s
    return ClientLog(frames[frames["time_s"] > warm_s], inputs[inputs["time_s"] > warm_s], mbit_s)


def _percentiles(values):
    return np.percentile(values, [50, 99, 100]).round(1)


def _print_punctuality(frames):
    late_ms = 1000 * (frames["time_s"] - frames["number"] * TICK_S)
    late_ms -= late_ms.min()
    due = int(np.ptp(frames["number"])) + 1
    late_phases = frames["phase"][late_ms >= 5].tolist()
    by_phase = {phase.value: late_phases.count(phase) for phase in Phase}
    print(f"ticks within 5 ms of their time: {(late_ms < 5).sum() / due:.2%} of {due}")
    print(f"late ticks by phase: {by_phase}")
    print(f"lateness, median, 99th percentile, worst: {_percentiles(late_ms)} ms")


def _print_waits(logs):
    """How long each input waits for the tick that uses it, or a newer input."""
    waits_ms = []
    on_time = []
    for frames, inputs, _ in logs:
        inputs = inputs[inputs["seq"] <= frames["seq"][-1]]
        used_by = np.searchsorted(frames["seq"], inputs["seq"])
        first_after = np.searchsorted(frames["time_s"], inputs["time_s"])
        waits_ms.extend(1000 * (frames["time_s"][used_by] - inputs["time_s"]))
        on_time.extend(used_by <= first_after)
    print(f"an input's wait for its tick, the same: {_percentiles(waits_ms)} ms")
    share = f"{np.mean(on_time):.2%} of {len(on_time)}"
    print(f"inputs used by the first tick that began after them: {share}")


def _memory_mb(processes):
    return sum(process.memory_info().rss for process in processes) / 1e6


def _peaks(values):
    return [round(max(part)) for part in np.array_split(values, 5) if len(part)]


def main(minutes: float = 10, robots: int = 4, warm_up_s: float = 15, partner: str | None = None):
    options = ["-o", f"num_robots={robots}"]
    partners_seat = f"robot_{robots - 1}" if partner else None
    if partner:
        options += ["--partner", f"{partners_seat}={partner}"]
    with tempfile.TemporaryDirectory() as store, serving("TeamCarry", store, *options) as server:
        links = {seat: url for seat, url in server.links.items() if seat != partners_seat}
        seated = len(links) - 1  # one is the spectators'
        with multiprocessing.get_context("spawn").Pool(len(links)) as pool:
            clients = [(seat, url, warm_up_s, 60 * minutes, seated) for seat, url in links.items()]
            running = pool.starmap_async(_run_client, clients, 1)
            process = psutil.Process(server.process.pid)
            process.cpu_percent()
            memory_mb = []
            children_mb = []
            while not running.ready():
                memory_mb.append(_memory_mb([process]))
                with contextlib.suppress(psutil.NoSuchProcess):
                    children_mb.append(_memory_mb(process.children(recursive=True)))
                running.wait(2)
            load = process.cpu_percent()
        logs = running.get()
        kept = EpisodeStore(store).summaries().values()
    *operators, spectator = logs
    print(f"episodes kept: {len(kept)}, of them successes: {sum(each.success for each in kept)}")
    _print_punctuality(spectator.frames)
    _print_waits(operators)
    print(f"most received by a client: {max(log.mbit_s for log in logs):.2f} Mbit/s")
    print(f"the server's peak memory in each fifth: {_peaks(memory_mb)} MB")
    print(f"that of the processes that it has started: {_peaks(children_mb)} MB")
    print(f"the server's load: {load:.0f}% of a core")


if __name__ == "__main__":
    typer.run(main)
