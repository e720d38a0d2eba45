import os
from importlib.util import find_spec

# Without the extra, these files cannot be imported. In CI that is a failure.
if not find_spec("mujoco_warp") and not os.environ.get("CI"):
    collect_ignore_glob = ["test_*.py"]
