"""Unitree's SDK and Cyclone DDS: whether they are installed and safe, and the bus that they give.

Both are optional, so they are imported only once they have been checked.
"""

import contextlib
import functools
import importlib
import re
import sys
from importlib.metadata import PackageNotFoundError, version
from importlib.util import find_spec
from pathlib import Path
from types import ModuleType
from typing import TYPE_CHECKING, Any, Generic, TypeVar
from xml.sax.saxutils import quoteattr

from mate_envs.base.errors import SetupError
from mate_envs.base.extras import missing

if TYPE_CHECKING:
    from cyclonedds.pub import DataWriter
    from cyclonedds.sub import DataReader

Sample = TypeVar("Sample")

#: The version of Cyclone DDS that the robot runs.
ROBOTS_VERSION = "0.10.2"
_GUIDE = "docs/how_to/real_robot.md has the commands."
_UNSAFE = (
    f"but the robot runs {ROBOTS_VERSION}, which a newer one can crash just by being discovered. "
    f"Install cyclonedds=={ROBOTS_VERSION} on its own C library; {_GUIDE}"
)
# The SDK's own configuration also traces to one fixed file, which a second user cannot open.
_CONFIG = """<CycloneDDS><Domain Id="any">
<General><Interfaces><NetworkInterface name={name}/></Interfaces>{general}</General>{discovery}
</Domain></CycloneDDS>"""
_NO_MULTICAST = "<AllowMulticast>false</AllowMulticast>"
_LOCAL_DISCOVERY = (
    "<Discovery><ParticipantIndex>auto</ParticipantIndex>"
    '<Peers><Peer address="127.0.0.1"/></Peers></Discovery>'
)
_MAX_BLOCKING_NS = 1_000_000


def missing_sdk() -> str:
    """Returns what must be installed, or `""`. It imports none of it."""
    if sys.platform != "linux":
        return "The real robot and its stand-in need Linux."
    advice = missing("g1", "The real robot", "zmq")
    if advice:
        return advice
    try:
        installed = version("cyclonedds")
    except PackageNotFoundError:
        installed = None
    if installed not in (None, ROBOTS_VERSION):
        return f"cyclonedds {installed} is installed, {_UNSAFE}"
    if not installed or not find_spec("unitree_sdk2py"):
        return (
            "The real robot needs Unitree's unitree_sdk2_python and "
            f"cyclonedds {ROBOTS_VERSION}; {_GUIDE}"
        )
    return ""


def require_sdk() -> None:
    """Raise `SetupError` unless all that the real robot needs is installed."""
    advice = missing_sdk()
    if advice:
        raise SetupError(advice)


def unsafe_library(mapped_files: str) -> str:
    """Check the C library that the Python binding of Cyclone DDS has loaded.

    Args:
        mapped_files: The text of `/proc/self/maps`.

    Returns:
        What is wrong with it, or `""`.
    """
    library = re.search(r"libddsc\.so\.(\d+\.\d+)[\d.]*", mapped_files)
    if library and library[1] != "0.10":
        return f"cyclonedds has loaded {library[0]}, {_UNSAFE}"
    return ""


@functools.cache
def module(name: str) -> ModuleType:
    """Returns the SDK's module `name`, such as `rpc.server`."""
    require_sdk()
    spec = find_spec("unitree_sdk2py")
    if spec and spec.origin and not Path(spec.origin).with_name("b2").exists():
        # PyPI's copy of the SDK lacks this folder, but imports it all the same.
        sys.modules.setdefault("unitree_sdk2py.b2", ModuleType("unitree_sdk2py.b2"))
    try:
        imported = importlib.import_module(f"unitree_sdk2py.{name}")
    except Exception as error:  # the binding has errors of its own for a missing C library
        raise SetupError(f"Unitree's SDK does not load ({error}); {_GUIDE}") from error
    problem = unsafe_library(Path("/proc/self/maps").read_text(errors="replace"))
    if problem:
        raise SetupError(problem)
    return imported


def message(family: str, name: str) -> type:
    """Returns the class of the message `name` in `family`, such as LowCmd in unitree_hg."""
    return getattr(module(f"idl.{family}.msg.dds_"), f"{name}_")


def blank(name: str) -> Any:  # noqa: ANN401 (the SDK has no types; `dds_types` describes them)
    """Returns a message of zeros, of the class `name` in the family unitree_hg."""
    return getattr(module("idl.default"), f"unitree_hg_msg_dds__{name}_")()


class Reader(Generic[Sample]):
    """A subscription that is polled, since the SDK's callbacks fall behind a 500 Hz topic.

    Args:
        reader: Cyclone DDS's reader.
        depth: How many of the newest messages it keeps.
    """

    def __init__(self, reader: "DataReader", depth: int) -> None:
        self._reader = reader
        self._depth = depth

    def take(self) -> list[Sample]:
        """Returns the messages that have come since the last call, oldest first."""
        samples = self._reader.take(self._depth)
        return [sample for sample in samples if sample.sample_info.valid_data]


class Writer:
    """A publisher that never waits: a message that cannot go at once is overtaken by the next.

    Args:
        writer: Cyclone DDS's writer.
    """

    def __init__(self, writer: "DataWriter") -> None:
        from cyclonedds.core import DDSException

        self._writer = writer
        self._refusal = DDSException

    def write(self, sample: object) -> None:
        """Publish `sample`, which must be of the topic's class."""
        with contextlib.suppress(self._refusal):
            self._writer.write(sample)


def _configuration(interface: str) -> str:
    name = quoteattr(interface)
    if interface == "lo":
        return _CONFIG.format(name=name, general=_NO_MULTICAST, discovery=_LOCAL_DISCOVERY)
    return _CONFIG.format(name=name, general="", discovery="")


class Bus:
    """A DDS participant. The SDK allows a process one interface and one domain.

    Args:
        interface: The network interface, such as `eth0`.
        domain: The DDS domain.
    """

    def __init__(self, interface: str, domain: int | None) -> None:
        channel = module("core.channel")
        from cyclonedds.domain import DomainParticipant

        # The SDK takes its configuration from this variable only.
        channel.ChannelConfigHasInterface = _configuration(interface)  # type: ignore[attr-defined]
        with contextlib.redirect_stdout(sys.stderr):
            is_up = channel.ChannelFactory().Init(domain, interface)
        if not is_up:
            raise SetupError(f"DDS cannot use {interface}. Check that it is up and has an address.")
        self._participant = DomainParticipant(domain)

    def reader(self, name: str, kind: type, depth: int = 1) -> Reader[Sample]:
        """Subscribe to a topic.

        Args:
            name: The topic.
            kind: The class of its messages, from `message`.
            depth: How many of the newest messages are kept.

        Returns:
            A reader that hears everybody but this bus's own writers.
        """
        from cyclonedds.qos import Policy, Qos
        from cyclonedds.sub import DataReader
        from cyclonedds.topic import Topic

        qos = Qos(Policy.History.KeepLast(depth), Policy.IgnoreLocal.Participant)
        topic = Topic(self._participant, name, kind)
        return Reader(DataReader(self._participant, topic, qos), depth)

    def writer(self, name: str, kind: type) -> Writer:
        """Returns a writer of the topic `name`, whose messages have the class `kind`."""
        from cyclonedds.pub import DataWriter
        from cyclonedds.qos import Policy, Qos
        from cyclonedds.topic import Topic

        qos = Qos(Policy.Reliability.Reliable(max_blocking_time=_MAX_BLOCKING_NS))
        topic = Topic(self._participant, name, kind)
        return Writer(DataWriter(self._participant, topic, qos))
