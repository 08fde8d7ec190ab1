"""An HTTP server on loopback whose every answer a test decides."""

import contextlib
import socket
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


class RoomyServer(ThreadingHTTPServer):
    """Python's own queue holds five connections, and the kernel stalls or resets those that come on top."""

    request_queue_size = 1024


class Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def answer(self):
        self.body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        self.server.seen.append((self.command, self.path, {k.lower(): v for k, v in self.headers.items()}))
        with contextlib.suppress(ConnectionError):
            self.server.answer(self)

    do_GET = do_HEAD = do_POST = do_DELETE = answer

    def reply(self, code, body=b"", headers=None):
        """A `body` of None leaves the connection open, for the test to write to."""
        self.send_response(code)
        for name, value in (headers or {}).items():
            self.send_header(name, value)
        self.send_header(*(("Connection", "close") if body is None else ("Content-Length", str(len(body)))))
        self.end_headers()
        self.wfile.write(body if body and self.command != "HEAD" else b"")

    def log_message(self, *_):
        pass


@contextlib.contextmanager
def reserved_port():
    """A port for a server that cannot choose its own, and that binds with SO_REUSEADDR, as nearly all do.

    It stays bound here, so the kernel gives it to no other test in the meantime."""
    with socket.socket() as holder:
        holder.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
        holder.bind(("127.0.0.1", 0))
        yield holder.getsockname()[1]


@contextlib.contextmanager
def serving(answer, host="127.0.0.1", tls=None):
    """Gives the server, with its `url` and the (method, path, headers) that it has `seen`."""
    server = RoomyServer((host, 0), Handler)
    server.answer, server.seen, server.url = answer, [], f"http://{host}:{server.server_port}"
    if tls:
        server.socket = tls.wrap_socket(server.socket, server_side=True)
        server.url = server.url.replace("http:", "https:")
    threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
    try:
        yield server
    finally:
        server.shutdown()
        server.server_close()
