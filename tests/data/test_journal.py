"""`verify` and `report` go on where they were interrupted."""

from pathlib import Path

import pytest

from mate_data.audit.page import write_report
from mate_data.episode.codec import EpisodeFile
from mate_data.jobs.executor import HERE
from mate_data.verification import verify_all


def verified(store, report):
    return verify_all(store.summaries(), HERE, report)


def reported(store, report):
    write_report(store, Path("report.html"), True, HERE, report)
    return Path("report.html").read_bytes()


def interrupt(done, total):
    raise KeyboardInterrupt


@pytest.fixture
def read(monkeypatch):
    paths, at = [], EpisodeFile.at
    monkeypatch.setattr(EpisodeFile, "at", lambda path: paths.append(path) or at(path))
    return paths


@pytest.mark.parametrize("run", [verified, reported])
def test_it_resumes_to_the_same_result_and_then_keeps_nothing(
    run, short_store, own_cache_with_meshes, read
):
    first, second = (summary.path for summary in short_store.summaries().values())
    with pytest.raises(KeyboardInterrupt):
        run(short_store, interrupt)
    assert run(short_store, lambda *_: None) == run(short_store, lambda *_: None)
    assert read == [first, second, first, second]


def test_a_file_that_changed_meanwhile_is_verified_again(short_store, own_cache, read):
    first, second = (summary.path for summary in short_store.summaries().values())
    with pytest.raises(KeyboardInterrupt):
        verified(short_store, interrupt)
    first.write_bytes(first.read_bytes())
    verified(short_store, lambda *_: None)
    assert read == [first, first, second]
