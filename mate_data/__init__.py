"""Joint episodes: record, store, verify and export them."""

from mate_data.episode.joint_episode import Event, JointEpisode
from mate_data.playback.notebook import player_or_none, show
from mate_data.recording.record import Record
from mate_data.store.episode_store import EpisodeStore
from mate_data.verification import verify

JointEpisode._player_html = player_or_none

__all__ = ["EpisodeStore", "Event", "JointEpisode", "Record", "show", "verify"]
