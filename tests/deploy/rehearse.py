"""Runs the arguments of `mate` beside a stand-in with a scripted operator. Run it in a network namespace of its own."""

import sys
from contextlib import closing

from tests.deploy.rig import Standin
from tests.helpers import mate

with closing(Standin("--scripted-operator")):
    result = mate(*sys.argv[1:])
print(result.stdout)
sys.exit(result.returncode and result.stderr)
