"""Where one operator is in the take that they are watching."""

from dataclasses import dataclass


@dataclass
class Playback:
    """A clock over the states of the episode in review. Nothing is simulated.

    Attributes:
        last_tick: The episode's last state.
        tick: The state that the operator sees.
        playing: False while it is paused, and once it has reached the end.
    """

    last_tick: int
    tick: int = 0
    playing: bool = True

    def advance(self, ticks: int) -> None:
        """Let this many `ticks` pass."""
        if self.playing:
            self.tick += ticks
        if self.tick >= self.last_tick:
            self.tick = self.last_tick
            self.playing = False
