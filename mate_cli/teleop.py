"""`mate teleop serve` and `mate teleop join`.

What needs the `teleop` extra is imported only after a check that it is installed.
"""

import io
import itertools
import json
import os
import secrets
from collections.abc import Callable
from contextlib import closing, suppress
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from mate_cli.arguments import (
    Allow,
    LookFlag,
    Options,
    Partners,
    RendererFlag,
    TaskName,
    drivers,
    with_flags,
)
from mate_cli.terminal import complain, count_of, say
from mate_data.store.episode_store import EpisodeStore
from mate_envs.base.errors import InputError
from mate_envs.base.options import whole_number
from mate_teleop.extra import require_extra, require_openxr
from mate_web.files import require_three

if TYPE_CHECKING:
    from mate_teleop.server.run import Invitation
    from mate_teleop.session import Session

app = typer.Typer(
    help="Drive the robots from VR headsets or a keyboard.",
    no_args_is_help=True,
    rich_markup_mode=None,
)


def _say_invitation(session: "Session", invitation: "Invitation") -> None:
    import segno

    env = session.env
    for seat, link in invitation.links.items():
        role = f" ({env.task.role(seat).name})" if seat in env.possible_agents else ""
        qr_code = io.StringIO()
        segno.make(link, micro=False).terminal(qr_code, compact=True, border=2)
        say(f"{seat}{role}: {link}")
        try:
            say(qr_code.getvalue())
        except UnicodeEncodeError:
            say("(This terminal cannot show a QR code.)")
    if invitation.fingerprint:
        say(f"The certificate's SHA-256 fingerprint: {invitation.fingerprint}")
    say("Whoever has a link can take that seat. Ctrl-C stops the server.")


def _print(write: Callable[[str], None], text: str) -> None:
    """Print if possible. A terminal that has closed, or cannot show a name, must end no session."""
    with suppress(OSError):
        try:
            write(text)
        except UnicodeEncodeError:
            write(text.encode("ascii", "backslashreplace").decode())


class _NewsPrinter:
    """Prints a line for each episode that is kept, discarded or restored, or cannot be saved."""

    def __init__(self, out: Path, as_json: bool) -> None:
        self._out = out
        self._as_json = as_json
        self._printed_count = 0
        self._last_failure = ""

    def __call__(self, session: "Session") -> None:
        archive = session.archive
        failure = archive.save_failure
        if failure and failure != self._last_failure:
            _print(complain, failure)
        self._last_failure = failure
        while archive.journal:
            _print(complain if self._as_json else say, archive.journal.popleft())
        if archive.kept > self._printed_count:
            self._printed_count = archive.kept
            _print(say, self._counts(archive.kept, archive.successes))

    def _counts(self, kept: int, successes: int) -> str:
        if self._as_json:
            return json.dumps({"kept": kept, "successes": successes})
        return f"{count_of(kept, 'episode')} kept in {self._out}: {successes} succeeded."


@app.command()
def serve(
    task: TaskName,
    out: Annotated[Path, typer.Option(metavar="STORE", help="The folder to record into.")],
    port: Annotated[int, typer.Option(help="0 takes any free port.")] = 8750,
    host: Annotated[
        str, typer.Option(help="0.0.0.0 opens it to the network, with TLS.")
    ] = "127.0.0.1",
    partner: Partners = None,
    allow: Allow = None,
    seed: Annotated[
        int, typer.Option(help="The first scene. Those already operated in the store are skipped.")
    ] = 0,
    time_limit: Annotated[
        float | None, typer.Option(metavar="SECONDS", help="Three times the task's, by default.")
    ] = None,
    option: Options = None,
    look: LookFlag = None,
    renderer: RendererFlag = None,
    tls: Annotated[bool, typer.Option("--tls", help="Use TLS on loopback too.")] = False,
    cert: Annotated[
        Path | None,
        typer.Option(metavar="PEM", help="A certificate, in place of a self-signed one."),
    ] = None,
    key: Annotated[
        Path | None, typer.Option(metavar="PEM", help="Its key, if that is in another file.")
    ] = None,
    public_url: Annotated[
        str | None,
        typer.Option(metavar="URL", help="Where others reach it through a router or tunnel."),
    ] = None,
    ice_server: Annotated[
        list[str] | None,
        typer.Option(
            metavar="URL", help="For voice: stun:HOST, or turn:USER:PASSWORD@HOST. Repeatable."
        ),
    ] = None,
    as_json: Annotated[
        bool, typer.Option("--json", help="Print the links, then each count, as lines of JSON.")
    ] = False,
) -> None:
    """Run one simulation for remote operators, and record their episodes. --renderer changes only
    the images of a partner's policy.
    """
    require_extra()
    require_three()
    from mate_teleop.server.access import SECRET_VARIABLE
    from mate_teleop.server.address import Address
    from mate_teleop.server.run import Server
    from mate_teleop.session import Session

    address = Address(host, port, public_url, tls, cert, key)
    print_news = _NewsPrinter(out, as_json)
    options = with_flags(option, look=look, renderer=renderer)
    session = Session(task, EpisodeStore(out), options, drivers(partner, allow), seed, time_limit)
    server = Server(session, address, ice_server or (), os.environ.get(SECRET_VARIABLE))
    if as_json:
        say(json.dumps(server.invitation._asdict()))
    else:
        _say_invitation(session, server.invitation)
    server.run(print_news)
    print_news(session)


@app.command()
def join(
    url: Annotated[str, typer.Argument(metavar="URL", help="A link that the server printed.")],
    name: Annotated[
        str | None, typer.Option(help="The pseudonym that is stored with your episodes.")
    ] = None,
    fingerprint: Annotated[
        str | None, typer.Option(metavar="SHA256", help="Trust the server's own certificate.")
    ] = None,
    automated: Annotated[
        bool, typer.Option("--automated", help="A program moves the headset, not a person.")
    ] = False,
    hands: Annotated[
        bool, typer.Option("--hands", help="Track your bare hands, in place of controllers.")
    ] = False,
    scripted: Annotated[
        int | None, typer.Option(metavar="N", help="No headset: a script operates N episodes.")
    ] = None,
    wait_for: Annotated[
        int, typer.Option(metavar="N", help="With --scripted, start once N operators are seated.")
    ] = 1,
) -> None:
    """Take a seat with a PC headset, through OpenXR."""
    require_extra()
    if name is None:
        name = f"operator-{secrets.token_hex(2)}"
    if scripted is not None and hands:
        raise InputError("--hands needs a headset, so it does not go with --scripted.")
    if scripted is not None:
        episodes = whole_number("scripted", scripted, 1, 1_000_000)
        _join_with_script(url, name, fingerprint, episodes, wait_for)
    elif wait_for != 1:
        raise InputError("--wait-for goes with --scripted.")
    else:
        _join_with_headset(url, name, fingerprint, automated, hands)


def _join_with_headset(
    url: str, name: str, fingerprint: str | None, automated: bool, hands: bool
) -> None:
    require_openxr()
    from mate_teleop.link import Identity, Link
    from mate_teleop.openxr.client import run

    def connect(device: str) -> Link:
        return Link(url, Identity(name, device, automated, assisted=True), "mjcf", fingerprint)

    run(connect, say, hands)


def _join_with_script(
    url: str, name: str, fingerprint: str | None, episodes: int, wait_for: int
) -> None:
    from mate_teleop.link import Identity, Link
    from mate_teleop.scripted import DEVICE, operate

    identity = Identity(name, DEVICE, automated=True, virtual=True)
    with closing(Link(url, identity, fingerprint=fingerprint)) as link:
        for failure in itertools.islice(operate(link, wait_for), episodes):
            say(f"Kept a scripted episode: {failure or 'success'}.")
