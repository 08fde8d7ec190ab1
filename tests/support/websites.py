"""A web server on loopback that records each request. Names under .localhost lead to it without DNS."""

import contextlib
import hashlib
import json
import ssl
import subprocess
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

BIG = bytes(range(256)) * 8192


class Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"

    def log_message(self, *arguments):
        pass

    def read_body(self):
        if "Transfer-Encoding" not in self.headers:
            return self.rfile.read(int(self.headers.get("Content-Length", 0)))
        body = b""
        while size := int(self.rfile.readline(), 16):
            body += self.rfile.read(size + 2)[:-2]
        self.rfile.readline()
        return body

    def answer(self):
        body = self.read_body()
        seen = {"method": self.command, "path": self.path, "headers": dict(self.headers)}
        self.server.requests.append({**seen, "body": body})
        reply = {
            "/big": BIG,
            "/repeat": body,
            "/digest": hashlib.sha256(body).hexdigest().encode(),
            "/echo": json.dumps(seen).encode(),
        }.get(self.path.split("?")[0], b"hello\n")
        self.send_response(200)
        self.send_header("Content-Length", str(len(reply)))
        self.send_header("Set-Cookie", "session=1234")
        self.end_headers()
        if self.command != "HEAD":
            self.wfile.write(reply)

    do_GET = do_HEAD = do_POST = do_PUT = do_DELETE = answer


def make_certificate(folder):
    """Gives one file with a key, and a certificate for api.localhost and other.localhost."""
    command = "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -days 2 -subj /CN=test"
    names = "subjectAltName=DNS:api.localhost,DNS:other.localhost"
    made = subprocess.run(
        [*command.split(), "-addext", names, "-keyout", "-"], capture_output=True, check=True
    )
    path = folder / "site.pem"
    path.write_bytes(made.stdout)
    return path


@contextlib.contextmanager
def website(certificate=None):
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler, bind_and_activate=False) as server:
        server.request_queue_size = 128
        server.server_bind()
        server.server_activate()
        server.requests, server.port = [], server.server_address[1]
        server.address = f"127.0.0.1:{server.port}"
        server.handle_error = lambda *arguments: None
        if certificate:
            context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
            context.load_cert_chain(certificate)
            server.socket = context.wrap_socket(server.socket, server_side=True)
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        try:
            yield server
        finally:
            server.shutdown()
