"""A model on loopback that answers from a script."""

import json
import threading
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any, Self

from .wire import Reply, chat_completion_events, messages_events


@dataclass(frozen=True)
class Request:
    number: int
    """Counts from 0, since the script was set."""
    body: dict[str, Any]

    @property
    def transcript(self) -> str:
        return json.dumps(self.body["messages"], ensure_ascii=False)


Script = Callable[[Request], Reply]


class ScriptedModel:
    """Serves both wire formats that the host's versions speak. Use it as a context manager."""

    def __init__(self, script: Script = lambda _request: Reply(text="done")) -> None:
        self._lock = threading.Lock()
        self.play(script)
        self._server = ThreadingHTTPServer(("127.0.0.1", 0), _handler_for(self))
        self.url = f"http://127.0.0.1:{self._server.server_port}"

    def play(self, script: Script) -> None:
        """Switch to another script and forget the requests so far."""
        self._script = script
        self.requests: list[Request] = []

    def answer(self, body: dict[str, Any]) -> Reply:
        with self._lock:
            request = Request(len(self.requests), body)
            self.requests.append(request)
        return self._script(request)

    def __enter__(self) -> Self:
        threading.Thread(target=self._server.serve_forever, args=(0.05,), daemon=True).start()
        return self

    def __exit__(self, *_exception: object) -> None:
        self._server.shutdown()
        self._server.server_close()


def _handler_for(model: ScriptedModel) -> type[BaseHTTPRequestHandler]:
    class Handler(BaseHTTPRequestHandler):
        disable_nagle_algorithm = True

        def do_POST(self) -> None:
            body = self.rfile.read(int(self.headers["content-length"]))
            if not self.path.endswith(("/messages", "/chat/completions")):
                self.send_error(404)
                return
            encode = messages_events if self.path.endswith("/messages") else chat_completion_events
            reply = model.answer(json.loads(body))
            with suppress(ConnectionError):  # The host hangs up on a stream that was cut or cancelled.
                self.send_response(200)
                self.send_header("content-type", "text/event-stream")
                self.end_headers()
                for event in encode(reply):
                    self.wfile.write(event.encode())

        def log_message(self, format: str, *args: object) -> None:
            pass

    return Handler
