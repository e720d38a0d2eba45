"""A session that is driven tick by tick, without a network."""

import time

from msgspec.structs import replace

from mate_data import EpisodeStore
from mate_teleop.protocol import Hello
from mate_teleop.retarget.inverse import InverseRetargeter
from mate_teleop.session import Session
from mate_teleop.session.status import status


def hello(name="ada", automated=False, device="test rig", **options):
    return Hello(1, "", automated, name, device, "12345678", **options)


class Table:
    """Feeds a session with the inputs of those who are seated."""

    def __init__(self, folder, task="BottleRelay", real_time=False, **options):
        self.store = EpisodeStore(folder)
        self.session = Session(task, self.store, real_time=real_time, **options)
        self.input_for = InverseRetargeter(self.session.env.layout)
        self.action = self.session.env.layout.ready().astype(float)
        self.sending = set()

    def seat(self, agent, *who, **more):
        self.session.join(agent, hello(*who, **more))
        self.sending.add(agent)

    @property
    def news(self):
        """The newest line of the log."""
        return self.session.log.last(1)[0]

    def hints(self, agent="robot_1"):
        return " ".join(status(self.session, agent)["words"]["hints"])

    def run(self, ticks, lag=0, by=None, buttons=(False, False), **changes):
        session = self.session
        for _ in range(ticks):
            for agent in sorted(self.sending):
                tracking = self.input_for(
                    self.action,
                    session.now,
                    session.now - lag,
                    buttons if by in (None, agent) else (False, False),
                )
                session.receive(agent, replace(tracking, **changes))
            session.tick(session.now + 1)

    def settle(self, button):
        """Run until a person has had time to see what `button` does now."""
        self.run(16)
        while any(button in status(self.session, agent)["waiting"] for agent in self.sending):
            self.run(1)

    def press(self, button, by=None):
        self.settle(button)
        self.run(1, by=by, buttons=(button == "a", button == "b"))

    def record(self):
        self.press("a")
        self.run(150)
        assert self.session.phase == "recording"

    def keep(self, by=None):
        self.press("a", by=by or min(self.sending))
        self.wait_for_the_disk()

    def wait_for_the_disk(self):
        while self.session.phase == "saving":
            time.sleep(0.02)
            self.run(1)

    def hold(self, button):
        """Everybody holds "discard" or "restore" for just over a second."""
        self.settle(button)
        self.run(51, **{button: True})
        self.wait_for_the_disk()

    def finish(self):
        self.press("b", by=min(self.sending))
        self.keep()
        return list(self.store)[-1]
