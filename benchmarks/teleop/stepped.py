"""The real server, but each tick waits for the operators. So a slow machine changes nothing.

python -m benchmarks.teleop.stepped TASK STORE [--seed S] [--time-limit SECONDS]
"""

import asyncio
import json
import time
from pathlib import Path

import typer

from mate_data import EpisodeStore
from mate_envs.base.clock import TICK_S
from mate_teleop.server.address import Address
from mate_teleop.server.run import Server
from mate_teleop.session import Session

_POLL_S = 0.001
_PATIENCE_S = 2


class SteppedServer(Server):
    def __init__(self, session):
        super().__init__(session, Address(port=0))
        self._seats = session.seats

    async def wait_for_tick(self, frame, start_s):
        if not self._seats.anyone_connected:
            await asyncio.sleep(TICK_S)
        deadline_s = time.monotonic() + _PATIENCE_S
        while self._waits_for(frame - 1) and time.monotonic() < deadline_s:
            await asyncio.sleep(_POLL_S)
        return frame

    def _waits_for(self, frame):
        return any(
            operator.gone_at is None and operator.newest.frame < frame
            for operator in self._seats.operators.values()
        )


def main(task: str, store: Path, seed: int = 0, time_limit: float | None = None):
    episodes = EpisodeStore(store)
    session = Session(task, episodes, seed=seed, time_limit_s=time_limit, real_time=False)
    server = SteppedServer(session)
    print(json.dumps(server.invitation._asdict()), flush=True)
    server.run()


if __name__ == "__main__":
    typer.run(main)
