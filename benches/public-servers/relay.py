"""Usage: relay.py FAULTS LOG COMMAND...

Stands between a client and a server on stdio. FAULTS is a JSON file with one fault for each tool
whose replies are to be changed. LOG gets a line for each payload, as the server sent it.
"""

import json
import subprocess
import sys
import threading
from collections.abc import Iterator
from pathlib import Path
from typing import IO, Any

EACH = "*"
Json = dict[str, Any]


def objects_at(value: Any, path: list[str]) -> Iterator[Json]:
    if not path:
        yield from [value] if isinstance(value, dict) else []
    elif path[0] == EACH and isinstance(value, list):
        for item in value:
            yield from objects_at(item, path[1:])
    elif isinstance(value, dict) and path[0] in value:
        yield from objects_at(value[path[0]], path[1:])


def spoil(payload: Any, fault: Json) -> bool:
    """Renames or retypes the key at the fault's path, and says whether there was one."""
    *path, key = fault["path"]
    is_changed = False
    for holder in objects_at(payload, path):
        if key in holder and fault["change"] == "rename":
            holder[f"{key}_new"], is_changed = holder.pop(key), True
        elif holder.get(key) is not None:
            holder[key], is_changed = fault["value"], True
    return is_changed


def is_an_error(payload: Any) -> bool:
    if not isinstance(payload, dict):
        return False
    return bool(payload.get("error")) or payload.get("success") is False or payload.get("status") == "error"


def pass_on(result: Json, tool: str, fault: Json | None, log: IO[str]) -> None:
    def handle(payload: Any) -> bool:
        if not isinstance(payload, dict | list) or is_an_error(payload):
            return False
        sent = json.dumps(payload)
        is_changed = fault is not None and spoil(payload, fault)
        print(json.dumps({"tool": tool, "payload": sent, "changed": is_changed}), file=log)
        return is_changed

    def handle_text(holder: Json, key: str) -> None:
        try:
            payload = json.loads(holder[key])
        except (ValueError, KeyError):
            return
        if handle(payload):
            holder[key] = json.dumps(payload)

    structured = result.get("structuredContent")
    if structured is None:
        for block in result.get("content", []):
            handle_text(block, "text")
    elif list(structured) == ["result"] and isinstance(structured["result"], str):
        handle_text(structured, "result")
    else:
        handle(structured)


def main() -> None:
    faults = json.loads(Path(sys.argv[1]).read_text())
    server = subprocess.Popen(sys.argv[3:], stdin=subprocess.PIPE, stdout=subprocess.PIPE)
    assert server.stdin and server.stdout
    tools: dict[Any, str] = {}

    def forward(requests: IO[bytes]) -> None:
        with requests:
            for line in open(0, "rb", closefd=False):  # noqa: SIM115
                if (request := json.loads(line)).get("method") == "tools/call":
                    tools[request["id"]] = request["params"]["name"]
                requests.write(line)
                requests.flush()

    threading.Thread(target=forward, args=[server.stdin], daemon=True).start()
    with open(sys.argv[2], "a", buffering=1) as log:
        for line in server.stdout:
            try:
                reply = json.loads(line)
                tool, result = tools[reply["id"]], reply["result"]
            except (ValueError, KeyError, TypeError):
                pass
            else:
                if not result.get("isError"):
                    pass_on(result, tool, faults.get(tool), log)
                    line = json.dumps(reply).encode() + b"\n"
            sys.stdout.buffer.write(line)
            sys.stdout.buffer.flush()


if __name__ == "__main__":
    main()
