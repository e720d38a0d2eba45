"""Serves the web page. Its files are all read at the start, so no request ever names a path."""

import gzip
import json
from http import HTTPStatus
from pathlib import Path

from websockets.datastructures import Headers
from websockets.http11 import Request, Response

from mate_envs.rendering.robot.meshes import DETAILS
from mate_teleop.server.scenery import robot_meshes

_FILE_PATTERNS = ("src/*.js", "vendor/*.js")
_CONTENT_TYPES = {
    ".html": "text/html",
    ".css": "text/css",
    ".js": "text/javascript",
    ".json": "application/json",
}
_HEADERS = {
    "Content-Security-Policy": (
        "default-src 'self'; img-src 'self' data:; base-uri 'none'; frame-ancestors 'none'"
    ),
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "no-referrer",
    "Cache-Control": "no-cache",
    "Connection": "close",
}


class Page:
    """The page's files and the robot's meshes, in memory.

    Args:
        folder: The folder that holds `index.html`.
    """

    def __init__(self, folder: Path) -> None:
        paths = [folder / "index.html", folder / "style.css"]
        for pattern in _FILE_PATTERNS:
            paths += folder.glob(pattern)
        self._files = {}
        for path in paths:
            self._files[f"/{path.relative_to(folder).as_posix()}"] = path.read_bytes()
        for detail in DETAILS:
            self._files[f"/meshes/{detail}.json"] = json.dumps(robot_meshes(detail)).encode()
        self._gzipped = {
            route: gzip.compress(content, compresslevel=3) for route, content in self._files.items()
        }

    def respond(self, route: str, request: Request) -> Response | None:
        """Returns the answer to a `request` for the path `route`, or None if it names no file."""
        if route == "/":
            route = "/index.html"
        if route not in self._files:
            return None
        headers = Headers(_HEADERS)
        body = self._files[route]
        if any("gzip" in value for value in request.headers.get_all("Accept-Encoding")):
            body = self._gzipped[route]
            headers["Content-Encoding"] = "gzip"
        headers["Content-Type"] = f"{_CONTENT_TYPES[Path(route).suffix]}; charset=utf-8"
        headers["Content-Length"] = str(len(body))
        return Response(HTTPStatus.OK, "OK", headers, body)
