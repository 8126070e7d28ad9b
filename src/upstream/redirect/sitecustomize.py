"""Sends the HTTP connections of clients that ignore the proxy variables to mcpvouch's stand-in.

In a sandbox they arrive by themselves, and it only makes clients that name their own roots trust the stand-in.
It imports little, and changes a module only once the program has imported it.
"""

from __future__ import annotations

import os
import sys

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Sequence
    from importlib.machinery import ModuleSpec
    from types import ModuleType
    from typing import Any

FOLDER = os.path.dirname(os.path.abspath(__file__))
STAND_IN = int(os.environ.get("MCPVOUCH_STAND_IN", "0"))
# On any port but 80 and 443, only what an HTTP client has asked for is redirected: it may be a database.
spoken_to_in_http: set[tuple[str, int]] = set()
hosts_by_address: dict[str, str] = {}
made_up_addresses: dict[str, str] = {}


def text(host: str | bytes) -> str:
    return (host.decode() if isinstance(host, bytes) else host).strip("[]")


def is_redirected(host: str, port: int) -> bool:
    return port != STAND_IN and (port in (80, 443) or (host, port) in spoken_to_in_http)


def wrap(owner: Any, name: str, wrapper: Callable[..., Any]) -> None:
    import functools

    original = getattr(owner, name)

    @functools.wraps(original)
    def wrapped(*args: Any, **kwargs: Any) -> Any:
        return wrapper(original, *args, **kwargs)

    setattr(owner, name, wrapped)


def patch_socket(socket: Any) -> None:
    def resolve(original: Callable[..., Any], host: Any, port: Any, *args: Any, **kwargs: Any) -> Any:
        if not host or not str(port).isdigit() or not is_redirected(text(host), int(port)):
            return original(host, port, *args, **kwargs)
        # The real address comes first, since a server may refuse to call a private one.
        try:
            found = original(made_up_addresses.get(text(host), host), port, *args, **kwargs)
        except socket.gaierror:
            high, low = divmod(len(made_up_addresses), 250)
            address = made_up_addresses.setdefault(text(host), f"127.77.{high}.{low + 1}")
            found = original(address, port, socket.AF_INET, socket.SOCK_STREAM)
        hosts_by_address.update((entry[4][0], text(host)) for entry in found)
        return found

    def connect(original: Callable[..., Any], self: Any, address: Any) -> Any:
        if self.family not in (socket.AF_INET, socket.AF_INET6) or self.type != socket.SOCK_STREAM:
            return original(self, address)
        host, port = hosts_by_address.get(text(address[0]), text(address[0])), address[1]
        if not is_redirected(host, port):
            return original(self, address)
        try:
            return original(self, ("127.0.0.1" if self.family == socket.AF_INET else "::ffff:127.0.0.1", STAND_IN))
        finally:
            leave_note(self.getsockname()[1], f"[{host}]:{port}" if ":" in host else f"{host}:{port}")

    wrap(socket, "getaddrinfo", resolve)
    wrap(socket.socket, "connect", connect)
    wrap(socket.socket, "connect_ex", connect)


def leave_note(local_port: int, destination: str) -> None:
    import contextlib

    # Without the note, the stand-in goes by the name in the TLS handshake or in the request.
    with contextlib.suppress(OSError), open(os.path.join(FOLDER, f"{STAND_IN}-{local_port}"), "w") as note:
        note.write(destination)


def patch_ssl(ssl: Any) -> None:
    """A client that names its roots, as in `cafile=certifi.where()`, ignores SSL_CERT_FILE."""

    def load(original: Callable[..., Any], self: Any, *args: Any, **kwargs: Any) -> None:
        original(self, *args, **kwargs)
        original(self, os.path.join(FOLDER, "authority.pem"))

    wrap(ssl.SSLContext, "load_verify_locations", load)


def note_destination(original: Callable[..., Any], self: Any, *args: Any, **kwargs: Any) -> None:
    original(self, *args, **kwargs)
    spoken_to_in_http.add((text(self.host), self.port))


def patch_aiohttp(client: Any) -> None:
    """With aiodns or uvloop, its connections never pass through `socket`."""
    wrap(client.ClientSession, "__init__", lambda original, *a, **kw: original(*a, **{**kw, "trust_env": True}))


PATCHES: dict[str, Callable[[Any], None]] = {
    "socket": patch_socket,
    "ssl": patch_ssl,
    "http.client": lambda client: wrap(client.HTTPConnection, "__init__", note_destination),
    "httpcore": lambda httpcore: wrap(httpcore.Origin, "__init__", note_destination),
    "aiohttp.client": patch_aiohttp,
}


class PatchOnImport:
    def find_spec(self, name: str, path: Sequence[str] | None, target: ModuleType | None = None) -> ModuleSpec | None:
        if name not in PATCHES:
            return None
        others = (finder for finder in sys.meta_path if finder is not self and hasattr(finder, "find_spec"))
        spec = next(filter(None, (finder.find_spec(name, path, target) for finder in others)), None)
        if spec and spec.loader:
            wrap(spec.loader, "exec_module", self.execute)
        return spec

    @staticmethod
    def execute(original: Callable[[ModuleType], None], module: ModuleType) -> None:
        original(module)
        if module.__name__ in PATCHES:
            PATCHES.pop(module.__name__)(module)


def run_the_users_own() -> None:
    """Python imports only the first `sitecustomize` on its path."""
    sys.path[:] = [entry for entry in sys.path if os.path.abspath(entry) != FOLDER]
    ours = sys.modules.pop(__name__)
    try:
        __import__(__name__)
    except ModuleNotFoundError as error:
        if error.name != __name__:
            raise
    finally:
        sys.modules.setdefault(__name__, ours)


if not STAND_IN:
    PATCHES = {"ssl": patch_ssl}
for imported in [name for name in PATCHES if name in sys.modules]:
    PATCHES.pop(imported)(sys.modules[imported])
sys.meta_path.insert(0, PatchOnImport())
run_the_users_own()
