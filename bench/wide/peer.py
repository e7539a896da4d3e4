"""A web server on loopback, for HTTP jobs to call and to stand in for XXL-JOB executors."""

import http.server
import ssl
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager

from .rig import Rig, check


class Peer(http.server.BaseHTTPRequestHandler):
    """Answers GET /SECONDS after that long, and any POST at once, with XXL-JOB's success."""

    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def do_GET(self) -> None:
        time.sleep(float(self.path[1:]))
        self.succeed()

    def do_POST(self) -> None:
        self.rfile.read(int(self.headers["Content-Length"]))
        self.close_connection = self.path.endswith("/beat")  # Or each of thousands of executors would keep a thread.
        self.succeed()

    def succeed(self) -> None:
        body = b'{"code":200}'
        self.send_response(200)
        self.send_header("Content-Length", str(len(body)))
        if self.close_connection:
            self.send_header("Connection", "close")
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *_: object) -> None:
        pass


class PeerServer(http.server.ThreadingHTTPServer):
    request_queue_size = 1024


def untrusted_tls(rig: Rig) -> ssl.SSLContext:
    request = "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -keyout key -out certificate -subj /CN=peer"
    check(rig.wait(rig.start("openssl", *request.split())) == 0, "openssl to make a certificate")
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(rig.folder / "certificate", rig.folder / "key")
    return context


@contextmanager
def http_peer(tls: ssl.SSLContext | None = None) -> Iterator[str]:
    with PeerServer(("127.0.0.1", 0), Peer) as server:
        if tls:
            server.socket = tls.wrap_socket(server.socket, server_side=True)
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        try:
            yield f"{'https' if tls else 'http'}://127.0.0.1:{server.server_port}"
        finally:
            server.shutdown()
