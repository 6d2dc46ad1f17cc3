"""A web server on this machine that plays the replies it is given."""

import threading
import time
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, HTTPServer
from types import SimpleNamespace
from urllib.parse import unquote_plus


@contextmanager
def serving(answer):
    """`answer(request)` gives (status, body, headers), or None to hang up. Yields the address and the requests."""
    requests = []

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            requests.append(
                SimpleNamespace(raw=self.path, path=unquote_plus(self.path), headers=self.headers, at=time.time())
            )
            if reply := answer(requests[-1]):
                status, body, headers = reply
                body = body if isinstance(body, bytes) else body.encode()
                self.send_response(status)
                for name, value in ({"Content-Length": len(body)} | headers).items():
                    self.send_header(name, str(value))
                self.end_headers()
                self.wfile.write(body)

        def log_message(self, *_):
            pass

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}", requests
        finally:
            server.shutdown()
