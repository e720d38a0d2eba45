import functools
import gc
import os
import shutil
import signal
from importlib.util import find_spec

import gymnasium
import pytest
from hypothesis import settings

import mate_data
import mate_envs
from mate_cli.main import GC_THRESHOLD
from mate_data.recording.collect import Setting, collect
from mate_envs.base.cache import cache_folder
from mate_envs.base.extras import missing_lerobot
from mate_envs.rendering.robot.meshes import light_meshes
from mate_envs.tasks import registry
from tests.helpers import chromium, need, need_page

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=25, database=None)
settings.load_profile("seeded")
# A shell's background job ignores Ctrl-C, and so would the programs that tests interrupt.
signal.signal(signal.SIGINT, signal.default_int_handler)
# No test reaches the Hub. Its library reads this once, when it is imported.
os.environ["HF_HUB_OFFLINE"] = "1"
gc.set_threshold(GC_THRESHOLD)  # as in the command `mate`


@pytest.fixture(scope="session", autouse=True)
def remembered_help_texts():
    """LeRobot's parser reads the source of all its settings each time, which takes seconds."""
    if find_spec("draccus"):
        from draccus.wrappers import docstring

        docstring.get_attribute_docstring = functools.cache(docstring.get_attribute_docstring)


@pytest.fixture(autouse=True)
def own_folders(tmp_path, monkeypatch):
    """No test writes to the user's datasets."""
    monkeypatch.setenv("MINARI_DATASETS_PATH", str(tmp_path / "minari"))
    monkeypatch.setenv("HF_HOME", str(tmp_path / "huggingface"))
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def own_cache(tmp_path, monkeypatch):
    """An empty cache, for tests that load walkers. Images would have to make their meshes again."""
    monkeypatch.setenv("MATE_CACHE", str(tmp_path / "cache"))
    return tmp_path / "cache"


@pytest.fixture
def own_registry(monkeypatch):
    """The tasks that a test registers are forgotten after it."""
    monkeypatch.setattr(registry, "_ENTRIES", dict(registry._ENTRIES))
    monkeypatch.setattr(gymnasium.envs.registration, "registry", dict(gymnasium.registry))
    monkeypatch.setattr(registry.pettingzoo, "register", lambda *arguments, **options: None)


@pytest.fixture(scope="session")
def lerobot():
    need(not missing_lerobot(), missing_lerobot())


@pytest.fixture(scope="session")
def mesh_files():
    light_meshes()
    return list(cache_folder().glob("g1-meshes-*.npz"))


@pytest.fixture
def own_cache_with_meshes(mesh_files, own_cache):
    own_cache.mkdir()
    for file in mesh_files:
        shutil.copy(file, own_cache)


@pytest.fixture(scope="module")
def browser():
    need_page()
    with chromium() as launched:
        yield launched


@pytest.fixture
def env():
    environment = mate_envs.parallel_env("BottleRelay")
    environment.reset(seed=0)
    yield environment
    environment.close()


@pytest.fixture(scope="session")
def collected(tmp_path_factory):
    """A store of one whole expert episode and two of 3 s."""
    store = mate_data.EpisodeStore(tmp_path_factory.mktemp("collected"))
    list(collect(Setting("BottleRelay"), store, 1))
    list(collect(Setting("BottleRelay", {"max_cycles": 150}), store, 2, seed=1))
    return store


@pytest.fixture
def store(collected, tmp_path):
    """A copy of that store that a test may change."""
    return mate_data.EpisodeStore(shutil.copytree(collected.folder, tmp_path / "my störe"))


@pytest.fixture
def short_store(store):
    """Only the two short episodes."""
    next(iter(store.summaries().values())).path.unlink()
    return store


@pytest.fixture
def episode(collected):
    return collected["BottleRelay-000000"]
