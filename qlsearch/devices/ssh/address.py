"""ssh://[user@]host[:port][/path/to/python]"""

import re
from dataclasses import dataclass

from qlsearch.errors import InputError

# Nothing here can pass for an option of ssh, or for shell syntax in the ProxyCommand of a user's configuration.
_ADDRESS = re.compile(
    r"ssh://(?:(?P<user>\w[\w.@-]*)@)?(?:(?P<host>\w[\w.-]*)|\[(?P<ipv6>[0-9a-fA-F:.]+(?:%\w+)?)\])"
    r"(?::(?P<port>[0-9]{1,5}))?(?P<python>/.*)?"
)


@dataclass(frozen=True)
class Address:
    host: str
    user: str | None
    port: int | None
    python: str

    @property
    def arguments(self) -> list[str]:
        """For ssh. What the address leaves out comes from the user's configuration."""
        user, port = ["-l", self.user] if self.user else [], ["-p", str(self.port)] if self.port else []
        return [*user, *port, "--", self.host]


def parse_address(spec: str) -> Address:
    found = _ADDRESS.fullmatch(spec)
    port = int(found["port"]) if found and found["port"] else None
    if not found or (port is not None and not 0 < port < 65536):
        raise InputError(
            "An ssh device is written ssh://[user@]host[:port][/path/to/python], as in ssh://pi@raspberrypi.local. "
            "Passwords, keys and other options belong to ssh and its ~/.ssh/config."
        )
    # A remote command starts in the home folder, so ~ needs no help from the shell.
    python = re.sub(r"^/~/", "./", (found["python"] or "").rstrip("/")) or "python3"
    return Address(found["host"] or found["ipv6"], found["user"], port, python)
