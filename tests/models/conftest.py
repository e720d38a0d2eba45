import runpy
import warnings

import pytest

from mate_envs.tasks import registry
from tests.models.made import write_task

TASK_ID = "my_models/Move-v0"


@pytest.fixture
def task_file(tmp_path):
    """A registered task, in another folder than the working one."""
    file = write_task(tmp_path / "project")
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", ".*Overriding environment")
        runpy.run_path(str(file))
    yield file
    del registry._ENTRIES[TASK_ID]
