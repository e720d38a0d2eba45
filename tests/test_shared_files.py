"""The whole path, run by a user whose name is in every path."""

import json
import os
import shutil
import zipfile

import h5py
import pyarrow.parquet as pq
import pytest

from mate_envs.base.extras import missing_lerobot
from tests.helpers import ROOT, changed_walker, mate_here, need

pytestmark = pytest.mark.slow

USER = "j-quillfeather"


def contents(path):
    """The file's bytes, and whatever it holds in compressed form."""
    if path.is_symlink():
        yield os.fsencode(path.readlink())
        return
    yield path.read_bytes()
    if path.suffix == ".parquet":
        yield repr(pq.read_table(path).to_pydict()).encode()
    elif h5py.is_hdf5(path):
        with h5py.File(path) as file:
            file.visit((names := []).append)
            datasets = [file[name] for name in names if isinstance(file[name], h5py.Dataset)]
            yield from (each[()].tobytes() for each in datasets if each.dtype.kind == "S")
    elif zipfile.is_zipfile(path):
        with zipfile.ZipFile(path) as archive:
            yield from map(archive.read, archive.namelist())


@pytest.fixture
def home(tmp_path, monkeypatch, mesh_files):
    home = tmp_path / "home" / USER
    (home / ".cache").mkdir(parents=True)
    for file in mesh_files:
        shutil.copy(file, home / ".cache")
    variables = {
        "HOME": home,
        "USER": USER,
        "MATE_CACHE": home / ".cache",
        "MINARI_DATASETS_PATH": home / "out/minari",
    }
    for name, value in variables.items():
        monkeypatch.setenv(name, str(value))
    return home


def run(*line):
    result = mate_here(*line)
    assert result.returncode == 0, result.stderr


def test_nothing_that_is_meant_to_be_shared_names_the_user(home):
    need(not missing_lerobot(), missing_lerobot())
    out = home / "out"
    (home / "mine.py").write_text("def act(seen): return [0] * 21\nact.obs_mode = 'proprio'")
    scene = (
        "BottleRelay",
        "-o",
        f"walker={changed_walker(home / 'walker.npz')}",
        "-o",
        "max_cycles=10",
    )
    run(
        "collect",
        *scene,
        "--episodes",
        2,
        "--out",
        out / "store",
        "--driver",
        f"robot_0={home}/mine.py:act",
    )
    (out / "store/broken.h5").write_bytes(b"broken")
    run("report", out / "store", "--out", out / "report.html")
    run("replay", out / "store", "BottleRelay-000000", "--out", out / "video.mp4", "--width", 64)
    run("export", "minari", out / "store", "--id", "lab/relay-v0")
    run(
        "export",
        "lerobot",
        out / "store",
        "--out",
        out / "data",
        "--outcome",
        "all",
        "--fps",
        25,
        "--image-size",
        64,
    )
    run("eais", out / "data")

    recipe = shutil.copy(ROOT / "policies/recipes/compact-pixels.toml", home)
    train = (
        "train",
        recipe,
        "--dataset",
        out / "data",
        "--batch_size=2",
        "--policy.width=16",
        "--policy.blocks=1",
    )
    for steps in (1, 2):  # the second resumes
        run(*train, "--out", out / "run", "--steps", steps)
    start = out / "run/checkpoints/last/pretrained_model"
    for steps in (1, 2):
        run(*train, "--out", "~/out/tuned", "--steps", steps, f"--policy.path={start}")

    score = ("eval", *scene, "--episodes", 1, "--videos", 1)
    run(*score, "--policy", f"{home}/mine.py:act", "--control-hz", 25, "--out", out / "first")
    run(*score, "--policy", out / "run", "--against", out / "first", "--out", out / "second")
    run(*score, "--policy", start, "--against", out / "tuned", "--out", out / "third")
    assert json.loads((out / "second/result.json").read_text())["comparison"]["other"] == "act"

    files = [path for path in out.rglob("*") if path.is_file() or path.is_symlink()]
    assert len(files) > 60
    assert [
        path for path in files if any(USER.encode() in content for content in contents(path))
    ] == []
