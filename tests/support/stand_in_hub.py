"""Enough of the Hub's HTTP interface, on loopback, to push a model and to load it again."""

import base64
import hashlib
import json
import re
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from threading import Thread

COMMIT = "1" * 40


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        body = self.rfile.read(int(self.headers["Content-Length"]))
        hub, path = self.server, self.path.partition("?")[0]
        if path == "/api/repos/create":
            asked = json.loads(body)
            repo = f"{asked['organization']}/{asked['name']}"
            hub.private.setdefault(repo, bool(asked.get("private") or asked.get("visibility") == "private"))
            hub.files.setdefault(repo, {})
            return self.answer({"url": f"{hub.url}/{repo}"})
        if "/preupload/" in path:
            files = [
                {"path": f["path"], "uploadMode": "regular", "shouldIgnore": False} for f in json.loads(body)["files"]
            ]
            return self.answer({"files": files})
        if match := re.fullmatch("/api/models/(.+)/commit/main", path):
            values = [line["value"] for line in map(json.loads, body.splitlines()) if line["key"] == "file"]
            hub.files[match[1]] |= {value["path"]: base64.b64decode(value["content"]) for value in values}
            return self.answer({"commitUrl": f"{hub.url}/{match[1]}/commit/{COMMIT}", "commitOid": COMMIT})
        return self.answer({})

    def do_GET(self):
        path = self.path.partition("?")[0]
        if match := re.fullmatch(r"/([^/]+/[^/]+)/resolve/[^/]+/(.+)", path):
            return self.answer(self.server.files.get(match[1], {}).get(match[2]))
        match = re.fullmatch(r"/api/models/([^/]+/[^/]+)(/revision/[^/]+|/tree/[^/]+)?", path)
        if not match or match[1] not in self.server.files:
            return self.answer(None)
        files = self.server.files[match[1]]
        if "/tree/" in path:
            return self.answer(
                [{"type": "file", "path": name, "size": len(files[name]), "oid": COMMIT} for name in files]
            )
        return self.answer({"id": match[1], "sha": COMMIT, "siblings": [{"rfilename": name} for name in files]})

    do_HEAD = do_GET

    def answer(self, content):
        body = content if isinstance(content, bytes) else json.dumps(content or {}).encode()
        self.send_response(404 if content is None else 200)
        self.send_header("X-Error-Code" if content is None else "X-Found", "EntryNotFound")
        self.send_header("ETag", hashlib.sha256(body).hexdigest())
        self.send_header("X-Repo-Commit", COMMIT)
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        if self.command != "HEAD":
            self.wfile.write(body)

    def log_message(self, *args):
        pass


@contextmanager
def running():
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as hub:
        hub.files, hub.private, hub.url = {}, {}, f"http://127.0.0.1:{hub.server_port}"
        hub.environment = {
            "HF_ENDPOINT": hub.url,
            "HF_TOKEN": "hf_test",
            "HF_HUB_DISABLE_XET": "1",
            "HF_HUB_OFFLINE": "0",
        }
        Thread(target=hub.serve_forever, daemon=True).start()
        yield hub
        hub.shutdown()
