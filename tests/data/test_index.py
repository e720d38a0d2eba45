import dataclasses
import json
import os

import pytest

from mate_data import EpisodeStore
from mate_data.store import index
from tests.helpers import mate_here


@pytest.fixture
def large(short_store, monkeypatch):
    monkeypatch.setattr(index, "_FEWEST_FILES", 3)
    first = next(iter(short_store))
    short_store.add(
        dataclasses.replace(first, id="third", provenance=first.provenance | {"root_id": "third"})
    )
    assert len(short_store) == 3
    return short_store.folder


@pytest.fixture
def opened(monkeypatch):
    names, read = [], index.read_summary
    monkeypatch.setattr(index, "read_summary", lambda path: names.append(path.name) or read(path))
    return names


def test_an_indexed_store_opens_only_the_files_that_changed(large, opened):
    assert EpisodeStore(large).summaries() == EpisodeStore(large, use_index=False).summaries()
    assert len(opened) == 3
    path = large / "third.h5"
    before, content = path.stat(), path.read_bytes()
    path.write_bytes(content[:-1] + bytes([content[-1] ^ 1]))
    os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))
    episodes, problems = EpisodeStore(large).scan()
    assert (len(episodes), list(problems), opened[3:]) == (2, [path], ["third.h5"])


@pytest.mark.parametrize(
    "text", ["", "[]", '{"version": 9}', '{"version": 1, "files": {"third.h5": [[1], {"id": 3}]}}']
)
def test_a_broken_index_is_rebuilt(large, text):
    (large / index.NAME).write_text(text)
    assert len(EpisodeStore(large)) == 3
    assert len(json.loads((large / index.NAME).read_text())["files"]) == 3


def test_verify_does_not_believe_the_index(large):
    saved = json.loads((large / index.NAME).read_text())
    saved["files"]["third.h5"][1]["provenance"]["parent_id"] = "nobody"
    (large / index.NAME).write_text(json.dumps(saved))
    assert mate_here("verify", large).returncode == 0
