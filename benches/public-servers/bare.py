"""Makes a baseline's calls and answers their requests, and checks nothing. Prints the seconds that this took.

Usage: bare.py CERTIFICATE COMMAND...   in a folder with mcpvouch-baseline/
The certificate's file has its key too, and it names each host of the API.
"""

import base64
import json
import os
import ssl
import subprocess
import sys
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit


def calls_of(repository: Path) -> list[dict[str, Any]]:
    files = [json.loads(file.read_text()) for file in repository.glob("mcpvouch-baseline/tools/*.json")]
    calls = [call | {"tool": file["tool"]} for file in files for call in file["calls"]]
    return sorted(calls, key=lambda call: call["call"])


class Api(ThreadingHTTPServer):
    """A proxy on loopback that gives the kept replies."""

    def __init__(self, certificate: str) -> None:
        super().__init__(("127.0.0.1", 0), Handler)
        self.tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        self.tls.load_cert_chain(certificate)
        kept = json.loads(Path("mcpvouch-baseline/replies.json").read_text())
        self.replies = kept["replies"]
        self.outside = [request for requests in kept["outside_calls"].values() for request in requests]
        # The requests that the current call has still to make.
        self.awaited: list[dict[str, Any]] = []

    def reply_to(self, method: str, path: str) -> dict[str, Any]:
        known = [request for request in self.awaited + self.outside if request["method"] == method]
        request = next((request for request in known if request["path"] == path), known[0])
        if request in self.awaited:
            self.awaited.remove(request)
        return dict(self.replies[request["reply"]])


class Handler(BaseHTTPRequestHandler):
    server: Api
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def do_CONNECT(self) -> None:
        self.wfile.write(b"HTTP/1.1 200 OK\r\n\r\n")
        self.request = self.server.tls.wrap_socket(self.request, server_side=True)
        self.setup()
        self.close_connection = False

    def answer(self) -> None:
        self.rfile.read(int(self.headers.get("content-length", 0)))
        reply = self.server.reply_to(self.command, urlsplit(self.path).path)
        body = reply["body"].encode() if "body" in reply else base64.b64decode(reply["base64"])
        headers = [header for header in reply["headers"] if not header.startswith("content-length")]
        head = [f"HTTP/1.1 {reply['status']} Kept", *headers, f"content-length: {len(body)}", "", ""]
        self.wfile.write("\r\n".join(head).encode() + body)

    do_GET = do_POST = do_PUT = do_PATCH = do_DELETE = answer


def main() -> None:
    certificate, *command = sys.argv[1:]
    api, calls = Api(certificate), calls_of(Path())
    threading.Thread(target=api.serve_forever, daemon=True).start()
    env = dict.fromkeys(("NODE_EXTRA_CA_CERTS", "REQUESTS_CA_BUNDLE", "SSL_CERT_FILE"), certificate)
    env |= {"HTTPS_PROXY": f"http://127.0.0.1:{api.server_port}", "NODE_USE_ENV_PROXY": "1"}

    start = time.perf_counter()
    pipe = subprocess.PIPE
    server = subprocess.Popen(command, stdin=pipe, stdout=pipe, stderr=subprocess.DEVNULL, env=os.environ | env)

    def send(method: str, params: object, **members: int) -> None:
        assert server.stdin and server.stdout
        server.stdin.write(json.dumps({"jsonrpc": "2.0", "method": method, "params": params} | members).encode())
        server.stdin.write(b"\n")
        server.stdin.flush()
        while members and "id" not in json.loads(server.stdout.readline()):
            pass

    client = {"name": "bare", "version": "1"}
    send("initialize", {"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": client}, id=-2)
    send("notifications/initialized", {})
    send("tools/list", {}, id=-1)
    for call in calls:
        api.awaited = list(call.get("requests", []))
        send("tools/call", {"name": call["tool"], "arguments": call["arguments"]}, id=call["call"])
        if api.awaited:
            server.kill()
            sys.exit(f"call {call['call']} did not make the baseline's requests")
    server.terminate()
    server.wait()
    print(time.perf_counter() - start)


if __name__ == "__main__":
    main()
