"""Punctuality, delay, traffic and memory of a server with scripted operators and a spectator. Linux only.

python -m benchmarks.teleop.timing [--minutes 10] [--robots 4]

It is seen from outside: frames carry the time at which their tick began, on a clock that all processes share.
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

import numpy as np
import psutil
import typer
from msgspec.structs import replace

from benchmarks.teleop.server import serving
from mate_data import EpisodeStore
from mate_envs.base.clock import TICK_S
from mate_teleop.link import Identity, Link
from mate_teleop.protocol import Phase, Seen
from mate_teleop.scripted import operate

_BYTES_RECEIVED_AT = 128  # in Linux's tcp_info


class Noting(Link):
    """Answers every frame, but lets the script think about every third only: five clients share the server's cores."""

    def __init__(self, link, name, dither_s):
        self.frames, self.sent, self._dither_s, self._wanted = [], [], dither_s, None
        super().__init__(link, Identity(name, "benchmark", automated=True), "shapes")

    def on_update(self, update):
        frame = update.frame
        self.frames.append(
            (frame.number, frame.time_s, frame.seq, list(Phase).index(update.status["phase"]))
        )
        if self._wanted is None:
            super().send(Seen(frame.number))
        else:
            time.sleep(
                random.uniform(0, self._dither_s)
            )  # so that inputs arrive at any moment of a tick
            super().send(replace(self._wanted, seq=len(self.sent) + 1, frame=frame.number))
            self.sent.append((len(self.sent) + 1, time.monotonic()))
        if frame.number % 3 == 0:
            super().on_update(update)

    def send(self, message):
        self._wanted = message

    def bytes_received(self):
        info = self._socket.socket.getsockopt(socket.IPPROTO_TCP, socket.TCP_INFO, 256)
        return struct.unpack_from("Q", info, _BYTES_RECEIVED_AT)[0]


def client(seat, url, warm_up_s, seconds, operators):
    os.nice(19)  # real clients have machines of their own
    link, began = Noting(url, seat, TICK_S * (seat == "robot_0")), time.monotonic()

    def work():
        with contextlib.suppress(Exception):  # the server is stopped under it
            for _ in () if seat == "spectators" else operate(link, operators):
                pass

    threading.Thread(target=work, daemon=True).start()
    time.sleep(warm_up_s + seconds)
    frames, sent = np.array(link.frames), np.reshape(link.sent, (-1, 2))
    mbit_s = 8e-6 * link.bytes_received() / (time.monotonic() - began)
    return frames[frames[:, 1] > began + warm_up_s], sent[sent[:, 1] > began + warm_up_s], mbit_s


def _waits(frames, sent):
    """For each input: the time until the tick that used it or a newer one, and how many ticks began in between."""
    sent = sent[sent[:, 0] <= frames[-1, 2]]
    used = np.searchsorted(frames[:, 2], sent[:, 0])
    return np.column_stack(
        [frames[used, 1] - sent[:, 1], used - np.searchsorted(frames[:, 1], sent[:, 1])]
    )


def main(minutes: float = 10, robots: int = 4, warm_up_s: float = 15):
    with (
        tempfile.TemporaryDirectory() as store,
        serving("TeamCarry", store, "-o", f"num_robots={robots}") as server,
    ):
        with multiprocessing.get_context("spawn").Pool(len(server.links)) as pool:
            clients = [
                (seat, url, warm_up_s, 60 * minutes, robots) for seat, url in server.links.items()
            ]
            running = pool.starmap_async(client, clients, 1)
            process, memory = psutil.Process(server.process.pid), []
            process.cpu_percent()
            while not running.ready():
                memory.append(process.memory_info().rss / 1e6)
                running.wait(2)
            load = process.cpu_percent()
        *operators, (frames, _, _) = results = running.get()
        kept = EpisodeStore(store).summaries().values()
    late_ms = 1000 * (frames[:, 1] - frames[:, 0] * TICK_S)
    late_ms, due = late_ms - late_ms.min(), int(np.ptp(frames[:, 0])) + 1
    waits = np.concatenate([_waits(frames, sent) for frames, sent, _ in operators])
    print(f"episodes kept: {len(kept)}, of them successes: {sum(each.success for each in kept)}")
    print(f"ticks within 5 ms of their time: {(late_ms < 5).sum() / due:.2%} of {due}")
    by_phase = {
        phase: int((late_ms[frames[:, 3] == number] >= 5).sum())
        for number, phase in enumerate(Phase)
    }
    print(f"late ticks by phase: {by_phase}")
    print(
        f"lateness, median, 99th percentile, worst: {np.percentile(late_ms, [50, 99, 100]).round(1)} ms"
    )
    print(
        f"an input's wait for its tick, the same: {np.percentile(1000 * waits[:, 0], [50, 99, 100]).round(1)} ms"
    )
    print(
        f"inputs used by the first tick that began after them: {(waits[:, 1] <= 0).mean():.2%} of {len(waits)}"
    )
    print(f"most received by a client: {max(mbit_s for _, _, mbit_s in results):.2f} Mbit/s")
    peaks = [round(max(part)) for part in np.array_split(memory, 5) if len(part)]
    print(f"the server's peak memory in each fifth: {peaks} MB")
    print(f"the server's load: {load:.0f}% of a core")


if __name__ == "__main__":
    typer.run(main)
