"""A server on loopback that takes Apprise's messages."""

import json
import threading
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from types import SimpleNamespace

SECRET = "hunter2secret"


@contextmanager
def listening():
    """Gives `url`, the `messages` so far, the `status` to answer with, and `may_answer`, which a test can clear."""
    inbox = SimpleNamespace(messages=[], status=200, may_answer=threading.Event())
    inbox.may_answer.set()

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            inbox.messages.append(json.loads(self.rfile.read(int(self.headers["content-length"]))))
            inbox.may_answer.wait(60)
            with suppress(ConnectionError):
                self.send_response(inbox.status)
                self.end_headers()

        def log_message(self, *_arguments):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        inbox.url = f"json://127.0.0.1:{server.server_port}/{SECRET}?rto=60"
        threading.Thread(target=server.serve_forever, args=(0.05,), daemon=True).start()
        try:
            yield inbox
        finally:
            inbox.may_answer.set()
            server.shutdown()
