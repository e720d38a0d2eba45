"""One spelling for each operator, however they type their pseudonym."""

from mate_data.episode.pseudonyms import pseudonym_key, usual_spellings
from mate_data.store.episode_store import EpisodeStore
from mate_data.store.statistics import pseudonyms_of
from mate_teleop.protocol.client_messages import is_pseudonym


class Pseudonyms:
    """Names that differ only in letter case, Unicode form or spaces are the same operator's.

    Args:
        store: An operator who has recorded into it keeps the spelling that it has.
    """

    def __init__(self, store: EpisodeStore) -> None:
        stored = [name for each in store.summaries().values() for name in pseudonyms_of(each)]
        # A store may come from elsewhere, so it may have names that no hello could give.
        usable = [name for name in stored if is_pseudonym(name)]
        self._spellings = usual_spellings(usable)

    def spelling(self, name: str) -> str:
        """Returns the first spelling of `name`, without stray spaces."""
        return self._spellings.get(pseudonym_key(name), " ".join(name.split()))

    def remember(self, name: str) -> None:
        """Keep the spelling of `name`, unless there is an earlier one."""
        self._spellings[pseudonym_key(name)] = self.spelling(name)
