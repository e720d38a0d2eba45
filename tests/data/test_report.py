"""What `mate info` and `mate report` say on the terminal. tests/web has the report's page."""

import dataclasses
import json
from pathlib import Path

import pytest

from mate_data.audit.page import write_report
from mate_data.store.statistics import duration_text, share_text
from tests.data.test_store import resealed
from tests.helpers import mate_here

RELAY = "mate_envs/BottleRelay-v0"


def add_copy(store, episode_id, operators=(), origin="scripted", **fields):
    short = store["BottleRelay-000001"]
    drivers = {f"robot_{number}": {"operator": name} for number, name in enumerate(operators)}
    provenance = short.provenance | {"origin": origin, "drivers": drivers}
    return store.add(dataclasses.replace(short, id=episode_id, provenance=provenance, **fields))


def info_rows(store):
    return [" ".join(line.split()) for line in mate_here("info", store.folder).stdout.splitlines()]


def test_info_gives_the_share_of_successes_by_task_with_sources_and_variants_apart(short_store):
    won = {"success": True, "failure": ""}
    add_copy(short_store, "source", **won)
    add_copy(short_store, "variant", origin="variant", **won)
    add_copy(short_store, "other", task="lab/Other-v0")
    rows = info_rows(short_store)
    assert rows[1:5] == [
        "by sources succeeded duration variants succeeded duration",
        "all 4 1 (25%) 12.0 s 1 1 (100%) 3.0 s",
        "task lab/Other-v0 1 0 (0%) 3.0 s 0 - -",
        f"task {RELAY} 3 1 (33.3%) 9.0 s 1 1 (100%) 3.0 s",
    ]
    counts = json.loads(mate_here("info", short_store.folder, "--json").stdout)
    assert (counts["source_successes"], counts["source_success_rate"]) == (1, 0.25)
    assert counts["successes_by_task"]["lab/Other-v0"]["derived_success_rate"] is None
    assert counts["successes_by_task"][RELAY] == {
        "source_successes": 1,
        "source_success_rate": pytest.approx(1 / 3),
        "derived_successes": 1,
        "derived_success_rate": 1,
    }
    assert counts["breakdown"]["task"][RELAY] == {
        "source_episodes": 3,
        "source_hours": pytest.approx(9 / 3600),
        "derived_episodes": 1,
        "derived_hours": pytest.approx(3 / 3600),
    }


def test_rounding_hides_neither_short_data_nor_a_single_failure():
    durations = [duration_text(seconds) for seconds in (0.02, 1.5, 90, 5868)]
    assert durations == ["0.02 s", "1.5 s", "1.5 min", "1.63 h"]
    shares = [share_text(part, 20_000) for part in (0, 1, 19_999, 20_000)]
    assert shares == ["0%", "<0.1%", ">99.9%", "100%"]


def test_info_counts_the_spellings_of_a_pseudonym_as_one_operator(short_store):
    add_copy(short_store, "a", ["Zo\u00eb", "Zoe"])
    add_copy(short_store, "b", ["Zo\u00eb", "ZO\u00cb"])
    add_copy(short_store, "c", ["zoe\u0308"])
    add_copy(short_store, "d", ["\uff3ao\u00eb "])
    counts = json.loads(mate_here("info", short_store.folder, "--json").stdout)
    assert counts["by_operator"] == {"(none)": 2, "Zoe": 1, "Zo\u00eb": 4}


def without_actions(file):
    del file["actions"]


def without_events(file):
    del file["events"]


def with_few_states(file):
    file["milestones"] = file.pop("milestones")[:5]


def interrupt_at_the_end(done, total):
    if done == total:
        raise KeyboardInterrupt


@pytest.mark.parametrize("resumes", [False, True])
def test_report_warns_of_each_damaged_file_and_goes_on(short_store, own_cache_with_meshes, resumes):
    (short_store.folder / "cut.h5").write_bytes(b"MATE joint episode\nformat 1\n")
    for edit in (without_actions, without_events, with_few_states):
        resealed(add_copy(short_store, edit.__name__), edit)
    assert len(short_store.scan().episodes) == 5  # their summaries read
    if resumes:
        with pytest.raises(KeyboardInterrupt):
            write_report(short_store, Path("report.html"), report=interrupt_at_the_end)

    result = mate_here("report", short_store.folder, "--out", "report.html", "--json")
    written = json.loads(result.stdout)
    assert (result.returncode, written["episodes"], len(written["skipped"])) == (0, 2, 4)
    for name in ("cut", "without_actions", "without_events", "with_few_states"):
        assert f"Skipped {short_store.folder / name}.h5: " in result.stderr
    assert str(short_store.folder.parent) not in Path("report.html").read_text()


def test_no_report_is_written_if_every_file_is_damaged(short_store):
    for summary in short_store.summaries().values():
        resealed(summary.path, without_events)
    result = mate_here("report", short_store.folder, "--out", "report.html")
    assert (result.returncode, result.stderr.count("Skipped")) == (1, 2)
    assert not Path("report.html").exists()
