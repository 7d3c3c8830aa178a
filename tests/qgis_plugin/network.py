"""An institute's network, on loopback: a package index with its own certificate, and a proxy."""

import base64
import hashlib
import select
import socket
import ssl
import subprocess
import threading
import zipfile
from contextlib import contextmanager
from functools import partial
from http.server import BaseHTTPRequestHandler, SimpleHTTPRequestHandler, ThreadingHTTPServer

USER, PASSWORD = "field office", "p@ss:w/rd"


class Index(ThreadingHTTPServer):
    """Serves a folder over HTTPS, and notes each request with the port that it came from."""

    def __init__(self, folder):
        self.folder, self.requests = folder, []
        self.authority = folder / "authority.pem"
        super().__init__(("127.0.0.1", 0), partial(_Files, directory=folder))
        context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        context.load_cert_chain(*_certificate(folder))
        self.socket = context.wrap_socket(self.socket, True, do_handshake_on_connect=False)
        self.address = f"https://127.0.0.1:{self.server_port}"

    def publish(self, name, version, tag, files):
        """Add a wheel with these files, and return its path."""
        (self.folder / name).mkdir(exist_ok=True)
        wheel, about = self.folder / name / f"{name}-{version}-py3-none-{tag}.whl", {}
        about["METADATA"] = f"Metadata-Version: 2.1\nName: {name}\nVersion: {version}\n"
        about["WHEEL"] = f"Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-{tag}\n"
        about["RECORD"] = ""
        files = files | {f"{name}-{version}.dist-info/{file}": it for file, it in about.items()}
        with zipfile.ZipFile(wheel, "w") as archive:
            for file, content in files.items():
                archive.writestr(file, content)
        digest = hashlib.sha256(wheel.read_bytes()).hexdigest()
        with wheel.with_name("index.html").open("a") as page:
            page.write(f'<a href="{wheel.name}#sha256={digest}">{wheel.name}</a>\n')
        return wheel

    def handle_error(self, request, client_address):
        """Keep quiet: a client that distrusts the certificate hangs up."""


class _Files(SimpleHTTPRequestHandler):
    def do_GET(self):
        if self.path.startswith("/silent"):
            self.rfile.read()
        elif self.path.startswith("/moved"):
            self.send_response(301)
            self.send_header("Location", self.path.removeprefix("/moved"))
            self.end_headers()
        else:
            super().do_GET()

    def log_request(self, *_):
        self.server.requests.append((self.path, self.client_address[1]))


class Proxy(ThreadingHTTPServer):
    """Asks for a login, and leads to the index and nowhere else."""

    def __init__(self, index):
        self.index, self.ports = index, set()
        super().__init__(("127.0.0.1", 0), _Tunnel)


class _Tunnel(BaseHTTPRequestHandler):
    def do_CONNECT(self):
        login = base64.b64encode(f"{USER}:{PASSWORD}".encode()).decode()
        if self.headers["Proxy-Authorization"] != f"Basic {login}":
            self._answer(407, {"Proxy-Authenticate": 'Basic realm="test"', "Connection": "close"})
        elif f"https://{self.path}" != self.server.index.address:
            self._answer(403, {})
        else:
            with socket.create_connection(self.server.index.server_address) as onward:
                self.server.ports.add(onward.getsockname()[1])
                self._answer(200, {})
                _relay({self.connection: onward, onward: self.connection})

    def _answer(self, status, headers):
        self.send_response_only(status)
        for name, value in headers.items():
            self.send_header(name, value)
        self.end_headers()


def _relay(other_end):
    while True:
        for end in select.select(list(other_end), [], [])[0]:
            if not (data := end.recv(1 << 16)):
                return
            other_end[end].sendall(data)


def _certificate(folder):
    """Make an authority and a certificate for loopback; return the latter with its key."""
    new = "openssl req -x509 -days 2 -nodes -newkey ec -pkeyopt ec_paramgen_curve:P-256"
    for words in (
        "-subj /CN=Institute -keyout authority.key -out authority.pem",
        "-subj /CN=127.0.0.1 -keyout index.key -out index.pem -CA authority.pem -CAkey "
        "authority.key -addext subjectAltName=IP:127.0.0.1 -addext basicConstraints=CA:FALSE",
    ):
        subprocess.run(f"{new} {words}".split(), cwd=folder, check=True, capture_output=True)
    return folder / "index.pem", folder / "index.key"


@contextmanager
def serving(server):
    with server:
        threading.Thread(target=server.serve_forever, args=(0.05,)).start()
        try:
            yield server
        finally:
            server.shutdown()
