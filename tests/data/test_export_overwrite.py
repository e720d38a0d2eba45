"""Replacing an export loses nothing of its user's, whatever happens meanwhile."""

import contextlib
import itertools
import json
import os
import re
import shutil
import subprocess
import sys
import tarfile
from pathlib import Path

import minari
import pyarrow.parquet as pq
import pytest

from mate_data.exports import manifest
from mate_data.exports.publishing import DatasetFormat, Destination
from mate_data.exports.to_lerobot import export_lerobot
from mate_data.exports.to_minari import export_minari
from mate_data.exports.view import View
from mate_data.store.selection import Selection
from mate_envs import InputError
from mate_envs.base.extras import missing_lerobot
from mate_envs.base.files import sha256_of
from tests.helpers import mate_here, need

pytestmark = pytest.mark.slow

#: Written by MATE 0.1.0 from two scripted episodes of 20 ticks.
UNLISTED = Path(__file__).with_name("unlisted_exports")
USERS_FILES = [
    "LICENSE",
    "meta/my notes.txt",
    ".git/objects/ab/cd",
    "data/mine.csv",
    "videos/promo.mp4",
]


class Export:
    """One destination of either library."""

    def __init__(self, library, store):
        self.library = library
        self.store = store
        self.folder = Path("minari/relay-v0").resolve()
        self.entry = {"Minari": "data/metadata.json", "LeRobot": "meta/info.json"}[library]

    def write(self, agent="robot_1", **how):
        view = View(agent, "proprio")
        if self.library == "Minari":
            export_minari(self.store, "relay-v0", view, Selection(), **how)
        else:
            export_lerobot(self.store, self.folder, view, Selection(), fps=5, **how)

    def unpack_unlisted(self):
        with tarfile.open(UNLISTED / f"{self.library}.tar.gz") as archive:
            archive.extractall(self.folder, filter="data")

    def sample_action(self):
        if self.library == "Minari":
            return minari.load_dataset("relay-v0")[1].actions[100].tolist()
        from lerobot.datasets.lerobot_dataset import LeRobotDataset

        return LeRobotDataset("local/mate", root=self.folder)[25]["action"].tolist()

    def holds(self, agent):
        return self.sample_action() == list(self.store)[1].actions[agent][100].tolist()


@pytest.fixture(params=["Minari", "LeRobot"])
def export(request, short_store):
    need(request.param == "Minari" or not missing_lerobot(), missing_lerobot())
    return Export(request.param, short_store)


@pytest.fixture(params=["with a manifest", "without"])
def existing(request, export):
    if request.param == "without":
        export.unpack_unlisted()
    else:
        export.write()
    return export


def fill(folder, files):
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)


def contents(folder):
    return {
        path.relative_to(folder).as_posix(): path.read_bytes()
        for path in folder.rglob("*")
        if path.is_file()
    }


def test_a_users_files_stay_and_the_old_exports_go(existing):
    folder = existing.folder
    fill(folder, {name: name for name in USERS_FILES})
    fill(Path("elsewhere"), {"kept.txt": "kept"})
    (folder / "data/link").symlink_to(Path("elsewhere").resolve())
    (folder / "dangling").symlink_to("nowhere")
    (folder / "empty").mkdir()
    with pytest.raises(InputError, match="--overwrite"):
        existing.write("robot_0")

    existing.write(
        "robot_0",
        overwrite=True,
        report=lambda *_: fill(folder, {"meanwhile.txt": "meanwhile.txt"}),
    )
    assert existing.holds("robot_0")
    listed = {manifest.NAME, *manifest.Manifest.read(folder).files}
    others = {
        name: content.decode() for name, content in contents(folder).items() if name not in listed
    }
    assert others == {name: name for name in [*USERS_FILES, "meanwhile.txt"]}
    assert (folder / "data/link/kept.txt").read_text() == "kept"
    assert (folder / "dangling").is_symlink() and (folder / "empty").is_dir()
    assert not (folder / "videos/observation.images.head").exists()
    assert list(folder.parent.iterdir()) == [folder]


def test_what_a_user_has_changed_is_named_before_any_work_and_left_alone(existing):
    folder = existing.folder
    shutil.copytree(folder, "sound")

    def edit_card(old, new):
        (folder / "README.md").write_text((folder / "README.md").read_text().replace(old, new))

    def move_data_away():
        (folder / "data").symlink_to((folder / "data").rename("another disk").resolve())

    loaded = (
        "data/0/notes.txt" if existing.library == "Minari" else "data/chunk-000/file-001.parquet"
    )
    changes = [
        ("README.md", lambda: edit_card("tags:", "license: mit\ntags:")),
        ("README.md", lambda: edit_card("(none)", "Ada")),
        (loaded, lambda: fill(folder, {loaded: "mine"})),
        ("data", move_data_away),
    ]
    if existing.library == "Minari":

        def add_author():
            minari.load_dataset("relay-v0").storage.update_metadata({"author": {"Ada"}})

        changes.insert(0, (existing.entry, add_author))
    for name, change in changes:
        shutil.rmtree(folder)
        shutil.copytree("sound", folder)
        change()
        before = contents(folder)
        with pytest.raises(InputError, match=f": {name}. They are left alone"):
            existing.write(
                "robot_0", overwrite=True, report=lambda *_: pytest.fail("the export began")
            )
        assert contents(folder) == before


def test_a_first_releases_card_with_two_spellings_of_a_pseudonym_is_not_taken_for_edited(
    short_store,
):
    export = Export("Minari", short_store)
    export.unpack_unlisted()
    for number, name in enumerate(("Ada", "ada")):
        path = export.folder / f"data/{number}/metadata.json"
        record = json.loads(path.read_text())
        record["provenance"]["drivers"]["robot_0"]["operator"] = name
        path.write_text(json.dumps(record))
    card = export.folder / "README.md"
    rows = "| operator | Ada | 1 | 0.000 | 0 | 0.000 |\n| operator | ada | 1 |"
    card.write_text(card.read_text().replace("| operator | (none) | 2 |", rows))
    export.write(overwrite=True)
    assert export.holds("robot_1")


def test_an_edited_card_stays_as_long_as_it_is_true(export):
    export.write()
    card = export.folder / "README.md"
    edited = card.read_text() + "\nLicence: MIT\n"
    card.write_text(edited)
    for _ in range(2):
        export.write(overwrite=True)
        assert card.read_text() == edited
    with pytest.raises(InputError, match="would not describe the new data"):
        export.write("robot_0", overwrite=True)
    card.rename(card.with_name("README.old.md"))
    export.write("robot_0", overwrite=True)
    assert "`robot_0`" in card.read_text() and card.with_name("README.old.md").read_text() == edited


def test_a_card_that_is_edited_while_the_export_runs_stops_it_and_the_work_is_kept(export):
    export.write()
    with pytest.raises(InputError, match=r"README\.md"):
        export.write(
            "robot_0", overwrite=True, report=lambda *_: fill(export.folder, {"README.md": "mine"})
        )
    assert (export.folder / "README.md").read_text() == "mine" and export.holds("robot_1")
    (export.folder / "README.md").unlink()
    reported = []
    export.write("robot_0", overwrite=True, report=lambda done, total: reported.append(done))
    assert reported == [2] and export.holds("robot_0")


def test_a_users_files_in_the_hidden_folder_stay(export):
    hidden = export.folder.with_name(".relay-v0.partial")
    fill(hidden, {"notes/today.txt": "mine"})
    export.write()
    assert contents(hidden) == {"notes/today.txt": b"mine"}


def test_weights_go_with_the_rows_that_they_were_computed_from(short_store):
    need(not missing_lerobot(), missing_lerobot())
    export = Export("LeRobot", short_store)
    export.write()
    assert mate_here("eais", export.folder).returncode == 0
    fill(export.folder, {"meta/eais-9.parquet": "mine", "meta/eais-9.png": "mine"})
    export.write(overwrite=True)
    assert mate_here("eais", export.folder, "--check").returncode == 0
    assert mate_here("eais", export.folder, "--n-action-steps", 3).returncode == 0
    table = pq.read_table(edited := export.folder / "meta/eais-3.parquet")
    pq.write_table(table.set_column(1, "weight", [2 * table["weight"].to_numpy()]), edited)
    export.write("robot_0", overwrite=True)
    kept = {path.name for path in export.folder.glob("meta/eais*")} - {"eais-3.png"}
    assert kept == {"eais-3.parquet", "eais-9.parquet", "eais-9.png"}


class Killed(BaseException):
    pass


FORMAT = DatasetFormat("Toy", "meta/entry", re.compile("nothing"), lambda folder: None)
OLD = {"meta/entry": "old", "data/a": "old", "data/b/c": "old"}
NEW = {"meta/entry": "new", "data/a": "new", "videos/d": "new"}


def publish(folder, files, overwrite=True):
    shutil.rmtree("work", ignore_errors=True)
    fill(Path("work/built"), files)
    destination = Destination(folder, FORMAT, files["meta/entry"], overwrite)
    destination.check()
    destination.publish(Path("work/built"))


@contextlib.contextmanager
def killed_after(changes):
    """From then on, nothing is renamed or removed any more, not even by a ``finally``."""
    count = itertools.count()

    def counted(function):
        def call(*arguments, **options):
            if next(count) >= changes:
                raise Killed
            return function(*arguments, **options)

        return call

    with pytest.MonkeyPatch.context() as patch:
        for name in ("rename", "replace", "unlink", "rmdir"):
            patch.setattr(Path, name, counted(getattr(Path, name)))
        yield


@pytest.mark.parametrize("following", [OLD, NEW])
def test_a_kill_at_any_step_of_publishing_loses_nothing_and_mixes_nothing(following):
    users = {name: name for name in USERS_FILES}

    def expected(files):
        return {
            name: text.encode()
            for name, text in (files | users | {"README.md": files["meta/entry"]}).items()
        }

    def found(folder):
        return {
            name: content for name, content in contents(folder).items() if name != manifest.NAME
        }

    for changes in itertools.count():
        folder = Path(f"dataset-{changes}")
        publish(folder, OLD)
        fill(folder, users)
        with contextlib.suppress(Killed), killed_after(changes):
            publish(folder, NEW)
            break
        assert all((folder / name).read_text() == name for name in users)
        opens = (folder / FORMAT.entry).exists()
        assert not opens or found(folder) in (expected(OLD), expected(NEW))
        publish(folder, following, overwrite=opens)
        assert found(folder) == expected(following)
    assert changes > len(OLD) + len(NEW)


def test_a_manifest_cannot_name_a_file_outside_its_folder():
    publish(Path("dataset"), OLD)
    fill(Path(), {"outside": "old"})
    files = {"../outside": [sha256_of(Path("outside"))]}
    fill(Path("dataset"), {manifest.NAME: json.dumps({"library": "Toy", "files": files})})
    with pytest.raises(InputError, match="left alone"):
        publish(Path("dataset"), NEW)
    assert Path("outside").exists()


WAITING_EXPORT = """
import sys
from mate_data import EpisodeStore
from tests.data.test_export_overwrite import Export

def wait(done, total):
    if done:
        print("waiting", flush=True)
        sys.stdin.read()

Export(sys.argv[1], EpisodeStore(sys.argv[2])).write(report=wait)
"""


def test_a_second_export_is_refused_until_the_first_is_killed_and_then_resumes_it(export):
    line = [sys.executable, "-c", WAITING_EXPORT, export.library, export.store.folder]
    variables = os.environ | {"PYTHONPATH": str(Path(__file__).parents[2])}
    with subprocess.Popen(
        line, stdin=subprocess.PIPE, stdout=subprocess.PIPE, env=variables, text=True
    ) as first:
        try:
            assert first.stdout.readline() == "waiting\n"
            Path("link").symlink_to(export.folder)
            where = (
                ["--id", "relay-v0"]
                if export.library == "Minari"
                else ["--out", "link/", "--outcome", "all"]
            )
            second = mate_here(
                "export", export.library.lower(), export.store.folder, *where, "--overwrite"
            )
        finally:
            first.kill()
    assert second.returncode == 1 and "Another command is writing" in second.stderr
    reported = []
    export.write(report=lambda done, total: reported.append(done))
    assert reported[0] > 0 and export.holds("robot_1")
