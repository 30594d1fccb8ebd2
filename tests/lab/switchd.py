"""The switch process and its command line protocol, described in switch/control.c."""

import socket
import subprocess
import threading
from pathlib import Path

from .tools import LabError


class SwitchProcess:
    def __init__(self, program: Path, sockets: list[socket.socket]) -> None:
        self._talking = threading.Lock()
        self._process = subprocess.Popen(
            [program], stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True,
            pass_fds=[end.fileno() for end in sockets], start_new_session=True)
        self.pid = self._process.pid

    def ask(self, *words: object) -> str:
        command = " ".join(map(str, words))
        assert self._process.stdin and self._process.stdout
        with self._talking:
            print(command, file=self._process.stdin, flush=True)
            reply = self._process.stdout.readline().strip()
        if reply in ("", "error"):
            raise LabError(f"the switch {'refused' if reply else 'died at'}: {command}")
        return reply

    def close(self) -> None:
        self._process.kill()
        self._process.communicate()
