"""A Hugging Face Hub on loopback, with enough of its protocol to push and download a model."""

import base64
import contextlib
import hashlib
import json
import re
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import urlsplit


class Handler(BaseHTTPRequestHandler):
    def log_message(self, *arguments):
        pass

    def answer(self, content, status=200, **headers):
        body = content if isinstance(content, bytes) else json.dumps(content).encode()
        self.send_response(status)
        for name, value in {"Content_Length": len(body), **headers}.items():
            self.send_header(name.replace("_", "-"), str(value))
        self.end_headers()
        if self.command != "HEAD":
            self.wfile.write(body)

    def do_POST(self):
        body = self.rfile.read(int(self.headers["Content-Length"]))
        path = urlsplit(self.path).path
        address = f"http://{self.headers['Host']}"
        if path == "/api/repos/create":
            wanted = json.loads(body)
            repo = f"{wanted['organization']}/{wanted['name']}"
            self.server.models.setdefault(repo, {})
            return self.answer({"url": f"{address}/{repo}"})
        if "/preupload/" in path:
            plain = {"uploadMode": "regular", "shouldIgnore": False}
            return self.answer(
                {"files": [{"path": each["path"], **plain} for each in json.loads(body)["files"]]}
            )
        if match := re.fullmatch(r"/api/models/(.+)/commit/main", path):
            files = [
                line["value"]
                for line in map(json.loads, body.splitlines())
                if line["key"] == "file"
            ]
            self.server.models[match[1]] |= {
                each["path"]: base64.b64decode(each["content"]) for each in files
            }
            return self.answer(
                {"commitUrl": f"{address}/{match[1]}/commit/{'0' * 40}", "commitOid": "0" * 40}
            )
        return self.answer({})

    def do_GET(self):
        match = re.fullmatch(
            r"(?:/api/models)?/([^/]+/[^/]+)/?(\w*)/?([^/]*)/?(.*)", urlsplit(self.path).path
        )
        if not match or match[1] not in self.server.models:
            return self.answer({}, 404, X_Error_Code="RepoNotFound")
        repo, what, _, name = match.groups()
        files = self.server.models[repo]
        hashes = {name: hashlib.sha1(content).hexdigest() for name, content in files.items()}
        commit = hashlib.sha1(json.dumps(hashes).encode()).hexdigest()
        if what == "tree":
            return self.answer(
                [
                    {"type": "file", "path": n, "size": len(files[n]), "oid": hashes[n]}
                    for n in files
                ]
            )
        if what != "resolve":
            return self.answer(
                {"id": repo, "sha": commit, "siblings": [{"rfilename": name} for name in files]}
            )
        if name not in files:
            return self.answer({}, 404, X_Error_Code="EntryNotFound", X_Repo_Commit=commit)
        return self.answer(files[name], ETag=f'"{hashes[name]}"', X_Repo_Commit=commit)

    do_HEAD = do_GET


@contextlib.contextmanager
def hub():
    """Yields each model's files by its id, and the variables that send a new process here."""
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.models = {}
        threading.Thread(target=server.serve_forever, daemon=True).start()
        variables = {"HF_ENDPOINT": f"http://127.0.0.1:{server.server_port}", "HF_HUB_OFFLINE": "0"}
        # As a proxy, this server refuses any other host.
        variables["HTTPS_PROXY"] = variables["HF_ENDPOINT"]
        variables["https_proxy"] = variables["HF_ENDPOINT"]
        variables |= {
            "HF_TOKEN": "hf_local",
            "HF_HUB_DISABLE_XET": "1",
            "HF_HUB_DISABLE_TELEMETRY": "1",
        }
        try:
            yield server.models, variables | {"NO_PROXY": "127.0.0.1", "no_proxy": "127.0.0.1"}
        finally:
            server.shutdown()
