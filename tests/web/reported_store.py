"""A store with one of everything that a report can show."""

import dataclasses
import math

from mate_data import EpisodeStore, Event
from mate_data.episode.lineage import digest
from tests.helpers import mate_here

TYPED = "</script><img src=x onerror=\"document.title='ran'\"> %s &=# <!-- ünï"
FOLDER = "-<b>my $(echo) 'store'"
SOURCE = "BottleRelay-000000"
SHORT = "BottleRelay-000001"
#: Each is one operator's pseudonym, for six episodes.
SPELLINGS = ("Zo\u00eb", "Zo\u00eb", "ZOE\u0308")


def _copy(episode, episode_id, provenance, **fields):
    provenance = episode.provenance | {"root_id": episode_id} | provenance
    return dataclasses.replace(episode, id=episode_id, provenance=provenance, **fields)


def _driven_by(episode, **description):
    drivers = episode.provenance["drivers"]
    return {
        "origin": "human",
        "root_origin": "human",
        "drivers": {agent: driver | description for agent, driver in drivers.items()},
    }


def _made_from(parent_id, sha256):
    return {
        "origin": "variant",
        "parent_id": parent_id,
        "root_id": parent_id,
        "parent_sha256": sha256,
    }


def reported_store(collected, parent_folder):
    """Returns a store of 27 episodes and a damaged file. Of its 4 variants, one is simulated."""
    store = EpisodeStore(parent_folder / FOLDER)
    for number, episode in enumerate(collected):
        store.add(_copy(episode, f"BottleRelay-{number:06}", {}))
    result = mate_here("augment", store.folder, "--variants", 1, "--workers", 1)
    assert result.returncode == 0, result.stderr
    short = store[SHORT]

    for number, name in enumerate(SPELLINGS * 6):
        store.add(_copy(short, f"take-{number:02}", _driven_by(short, operator=name)))
    store.add(_copy(short, "no-scene", {"seed": 2**32}, scene=None, objects={}))
    store.add(
        _copy(
            short,
            "typed",
            _driven_by(short, operator=TYPED, role=TYPED, instruction=TYPED),
            task=TYPED,
            failure=TYPED,
            events=[Event(50, "milestone", object=TYPED), Event(60, "grasp", "robot_0", TYPED)],
        )
    )
    checks = {
        "contact.force_n": {"value": 512.0, "limit": 340.0, "bound": "max", "passed": True},
        "stability.replay_drift": {"value": math.inf, "limit": 0.02},
        TYPED: TYPED,
    }
    changes = [{"kind": "timing", "thing": "robot_1", "pace": 0.8, "waits": [[50, 1.5]]}, TYPED]
    doubtful = _made_from(SHORT, digest(short)) | {"validation": checks, "transforms": changes}
    store.add(_copy(short, "doubtful", doubtful))
    store.add(_copy(short, "orphan", _made_from("gone", "")))
    store.add(_copy(short, "stepchild", _made_from("BottleRelay-000002", "another")))
    (store.folder / "cut<i>.h5").write_bytes(b"MATE joint episode\nformat 1\n")
    return store
