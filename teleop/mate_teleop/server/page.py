"""The files of the WebXR page. They are all read at the start, so no request ever names a path."""

import gzip
import json
from http import HTTPStatus
from pathlib import Path

from websockets.datastructures import Headers
from websockets.http11 import Request, Response

from mate_envs.rendering.meshes import DETAILS
from mate_teleop.scenery import robot_meshes

_TYPES = {
    ".html": "text/html",
    ".css": "text/css",
    ".js": "text/javascript",
    ".json": "application/json",
}
_HEADERS = {
    "Content-Security-Policy": "default-src 'self'; img-src 'self' data:; base-uri 'none'; frame-ancestors 'none'",
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "no-referrer",
    "Cache-Control": "no-cache",
    "Connection": "close",
}


class Page:
    def __init__(self, folder: Path) -> None:
        paths = [
            folder / "index.html",
            folder / "style.css",
            *folder.glob("src/*.js"),
            *folder.glob("vendor/*.js"),
        ]
        files = {f"/{path.relative_to(folder).as_posix()}": path.read_bytes() for path in paths}
        files |= {
            f"/meshes/{detail}.json": json.dumps(robot_meshes(detail)).encode()
            for detail in DETAILS
        }
        self._files = {
            route: (content, gzip.compress(content, 3)) for route, content in files.items()
        }

    def respond(self, route: str, request: Request) -> Response | None:
        """None if there is no such file."""
        route = "/index.html" if route == "/" else route
        if route not in self._files:
            return None
        zipped = any("gzip" in value for value in request.headers.get_all("Accept-Encoding"))
        body = self._files[route][zipped]
        headers = _HEADERS | {
            "Content-Type": f"{_TYPES[Path(route).suffix]}; charset=utf-8",
            "Content-Length": str(len(body)),
        }
        return Response(
            HTTPStatus.OK,
            "OK",
            Headers(headers | ({"Content-Encoding": "gzip"} if zipped else {})),
            body,
        )
