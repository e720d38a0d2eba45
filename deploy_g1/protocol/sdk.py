"""Unitree's SDK and Cyclone DDS: whether they are here and safe, and the bus that they give."""

import contextlib
import functools
import importlib
import re
import sys
import types
from importlib.metadata import PackageNotFoundError, version
from importlib.util import find_spec
from pathlib import Path
from typing import Any
from xml.sax.saxutils import quoteattr

from mate_envs.base.errors import SetupError
from mate_envs.base.extras import missing

ROBOTS_VERSION = "0.10.2"
_GUIDE = "docs/real_robot.md has the commands."
_UNSAFE = (
    f"but the robot runs {ROBOTS_VERSION}, which a newer one can crash just by being discovered. "
    f"Install cyclonedds=={ROBOTS_VERSION} on its own C library; {_GUIDE}"
)
# The SDK's own also traces to one fixed file, which a second user of the machine cannot open.
_CONFIG = """<CycloneDDS><Domain Id="any">
<General><Interfaces><NetworkInterface name={name}/></Interfaces>{general}</General>{discovery}
</Domain></CycloneDDS>"""
_UNICAST = {
    "general": "<AllowMulticast>false</AllowMulticast>",
    "discovery": '<Discovery><ParticipantIndex>auto</ParticipantIndex><Peers><Peer address="127.0.0.1"/></Peers>'
    "</Discovery>",
}


def missing_sdk() -> str:
    """What must be installed, or ``""``. It imports none of it."""
    if sys.platform != "linux":
        return "The real robot and its stand-in need Linux."
    if advice := missing("g1", "The real robot", "zmq"):
        return advice
    try:
        found = version("cyclonedds")
    except PackageNotFoundError:
        found = None
    if found not in (None, ROBOTS_VERSION):
        return f"cyclonedds {found} is installed, {_UNSAFE}"
    if not found or not find_spec("unitree_sdk2py"):
        return f"The real robot needs Unitree's unitree_sdk2_python and cyclonedds {ROBOTS_VERSION}; {_GUIDE}"
    return ""


def require_sdk() -> None:
    if advice := missing_sdk():
        raise SetupError(advice)


def unsafe_library(mapped_files: str) -> str:
    """What is wrong with the C library that the binding has loaded, or ``""``."""
    found = re.search(r"libddsc\.so\.(\d+\.\d+)[\d.]*", mapped_files)
    return f"cyclonedds has loaded {found[0]}, {_UNSAFE}" if found and found[1] != "0.10" else ""


@functools.cache
def module(name: str) -> Any:
    """A module of the SDK, such as ``rpc.server``."""
    require_sdk()
    spec = find_spec("unitree_sdk2py")
    if (
        spec and spec.origin and not Path(spec.origin).with_name("b2").exists()
    ):  # PyPI's copy imports it all the same
        sys.modules.setdefault("unitree_sdk2py.b2", types.ModuleType("unitree_sdk2py.b2"))
    try:
        found = importlib.import_module(f"unitree_sdk2py.{name}")
    except Exception as error:  # the binding has errors of its own for a missing C library
        raise SetupError(f"Unitree's SDK does not load ({error}); {_GUIDE}") from error
    if problem := unsafe_library(Path("/proc/self/maps").read_text(errors="replace")):
        raise SetupError(problem)
    return found


def message(family: str, name: str) -> Any:
    """One of the SDK's message types, such as ``("unitree_hg", "LowCmd")``."""
    return getattr(module(f"idl.{family}.msg.dds_"), f"{name}_")


def blank(name: str) -> Any:
    """A ``unitree_hg`` message of zeros."""
    return getattr(module("idl.default"), f"unitree_hg_msg_dds__{name}_")()


class Reader:
    """Is polled, and keeps the newest ``depth`` messages. The SDK's callbacks fall behind a 500 Hz topic."""

    def __init__(self, reader: Any, depth: int) -> None:
        self._reader, self._depth = reader, depth

    def take(self) -> list[Any]:
        return [
            sample for sample in self._reader.take(self._depth) if sample.sample_info.valid_data
        ]


class Writer:
    """Never waits: a message that cannot go now is overtaken by the next."""

    def __init__(self, writer: Any) -> None:
        from cyclonedds.core import DDSException

        self._writer, self._refusal = writer, DDSException

    def write(self, sample: Any) -> None:
        with contextlib.suppress(self._refusal):
            self._writer.write(sample)


class Bus:
    """A DDS participant on one interface. The SDK allows a process one interface and one domain."""

    def __init__(self, interface: str, domain: int | None) -> None:
        channel = module("core.channel")
        from cyclonedds.domain import DomainParticipant

        extras = _UNICAST if interface == "lo" else dict.fromkeys(_UNICAST, "")
        channel.ChannelConfigHasInterface = _CONFIG.format(name=quoteattr(interface), **extras)
        with contextlib.redirect_stdout(sys.stderr):
            if not channel.ChannelFactory().Init(domain, interface):
                raise SetupError(
                    f"DDS cannot use {interface}. Check that it is up and has an address."
                )
        self._participant = DomainParticipant(domain)

    def _topic(self, name: str, kind: Any) -> Any:
        from cyclonedds.topic import Topic

        return Topic(self._participant, name, kind)

    def reader(self, name: str, kind: Any, depth: int = 1) -> Reader:
        """It hears everybody but this bus's own writers."""
        from cyclonedds.qos import Policy, Qos
        from cyclonedds.sub import DataReader

        qos = Qos(Policy.History.KeepLast(depth), Policy.IgnoreLocal.Participant)
        return Reader(DataReader(self._participant, self._topic(name, kind), qos), depth)

    def writer(self, name: str, kind: Any) -> Writer:
        from cyclonedds.pub import DataWriter
        from cyclonedds.qos import Policy, Qos

        qos = Qos(Policy.Reliability.Reliable(max_blocking_time=1_000_000))  # in nanoseconds
        return Writer(DataWriter(self._participant, self._topic(name, kind), qos))
