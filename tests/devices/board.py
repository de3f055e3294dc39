"""A real sshd on loopback, with keys and a client configuration of its own."""

import getpass
import os
import shutil
import socket
import subprocess
import sys
import time
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import pytest


@dataclass(frozen=True)
class Board:
    folder: Path
    port: int

    def spec(self, python=sys.executable):
        return f"ssh://{getpass.getuser()}@127.0.0.1:{self.port}{python}"

    def logins(self):
        return (self.folder / "log").read_text().count("Accepted publickey")

    def trust(self, key):
        (self.folder / "known_hosts").write_text(f"[127.0.0.1]:{self.port} {(self.folder / f'{key}.pub').read_text()}")


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


@contextmanager
def running_board(folder):
    """`folder`/bin/ssh is the system's ssh, made to read this configuration instead of the user's."""
    sshd, ssh = shutil.which("sshd") or shutil.which("/usr/sbin/sshd"), shutil.which("ssh")
    if not sshd or not ssh:
        pytest.skip("needs OpenSSH's sshd and ssh (Debian: openssh-server)")
    if os.geteuid() == 0:  # as root, sshd needs the empty folder that its service would make
        Path("/run/sshd").mkdir(mode=0o755, exist_ok=True)
    board = Board(folder, free_port())
    for key in ("host", "client"):
        subprocess.run(["ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", folder / key], check=True)
    board.trust("host")
    (folder / "sshd_config").write_text(
        f"ListenAddress 127.0.0.1:{board.port}\nHostKey {folder}/host\nAuthorizedKeysFile {folder}/client.pub\n"
        "AuthenticationMethods publickey\nStrictModes no\nPidFile none\n"
    )
    (folder / "ssh_config").write_text(
        f"IdentityFile {folder}/client\nIdentitiesOnly yes\nIdentityAgent none\nBatchMode yes\n"
        f"UserKnownHostsFile {folder}/known_hosts\nGlobalKnownHostsFile /dev/null\nKexAlgorithms curve25519-sha256\n"
    )
    (folder / "bin").mkdir()
    (folder / "bin/ssh").write_text(f'#!/bin/sh\nexec {ssh} -F {folder}/ssh_config "$@"\n')
    (folder / "bin/ssh").chmod(0o755)
    log = folder / "log"
    log.touch()
    with subprocess.Popen([sshd, "-D", "-f", folder / "sshd_config", "-E", log]) as server:
        try:
            deadline = time.monotonic() + 20
            while "Server listening" not in log.read_text():
                assert server.poll() is None and time.monotonic() < deadline, log.read_text()
                time.sleep(0.02)
            yield board
        finally:
            server.terminate()
