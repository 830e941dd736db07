"""An MCP server on loopback, over streamable HTTP, with as many tools as a benchmark asks for."""

import json
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any

_FILTERS = ("project", "assignee", "status", "since", "until", "label", "cursor")


def _tool(number: int) -> dict[str, Any]:
    filters = {
        name: {"type": "string", "description": f"Keeps only the records of table {number} that match this {name}."}
        for name in _FILTERS[: 4 + number % 4]
    }
    columns = {"type": "array", "items": {"type": "string"}, "description": "The columns to return."}
    return {
        "name": f"find_{number}",
        "description": f"Finds records in table {number}, newest first.",
        "inputSchema": {
            "type": "object",
            "properties": {"query": {"type": "string"}, "columns": columns, **filters},
            "required": ["query"],
        },
    }


def _answer(method: str, params: Any, tools: list[dict[str, Any]]) -> dict[str, Any]:
    match method:
        case "initialize":
            about = {"capabilities": {"tools": {}}, "serverInfo": {"name": "records", "version": "1"}}
            return {"result": {"protocolVersion": params["protocolVersion"], **about}}
        case "tools/list":
            return {"result": {"tools": tools}}
        case "tools/call":
            text = f"{params['name']} has one record about {params['arguments']['query']}."
            return {"result": {"content": [{"type": "text", "text": text}]}}
    return {"error": {"code": -32601, "message": f"There is no method {method}."}}


@contextmanager
def mcp_server(tool_count: int) -> Iterator[str]:
    """Gives its URL."""
    tools = [_tool(number) for number in range(tool_count)]

    class Handler(BaseHTTPRequestHandler):
        disable_nagle_algorithm = True

        def do_GET(self) -> None:
            self.send_error(405)  # It sends no notifications.

        def do_POST(self) -> None:
            message = json.loads(self.rfile.read(int(self.headers["content-length"])))
            self.send_response(200 if "id" in message else 202)
            self.send_header("content-type", "application/json")
            self.end_headers()
            if "id" in message:
                answer = _answer(message["method"], message.get("params"), tools)
                self.wfile.write(json.dumps({"jsonrpc": "2.0", "id": message["id"], **answer}).encode())

        def log_message(self, format: str, *args: object) -> None:
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.05,), daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}/"
        finally:
            server.shutdown()
