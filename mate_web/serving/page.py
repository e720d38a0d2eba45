"""Serves a page. Its files are all read at the start, so no request ever names a path."""

import gzip
import json
from http import HTTPStatus
from pathlib import Path

from websockets.datastructures import Headers
from websockets.http11 import Request, Response

from mate_envs.rendering.robot.meshes import DETAILS
from mate_web.files import STATIC, require_three
from mate_web.scene.scenery import robot_meshes

_SHARED_FOLDERS = ("shared", "viewer", "vendor")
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
        name: The page's folder in `static`. Its `index.html` is the answer to `/`.
    """

    def __init__(self, name: str) -> None:
        require_three()
        self._files = {"/index.html": (STATIC / name / "index.html").read_bytes()}
        for folder in (name, *_SHARED_FOLDERS):
            for path in (STATIC / folder).rglob("*"):
                if path.suffix in (".css", ".js"):
                    self._files[f"/{path.relative_to(STATIC).as_posix()}"] = path.read_bytes()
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
