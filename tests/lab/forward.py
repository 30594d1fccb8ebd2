"""Relays TCP from the build machine's loopback into a guest, through the agent's channel."""

import socket
import threading
from contextlib import suppress
from typing import TYPE_CHECKING

from .process import Process
from .tools import LabError

if TYPE_CHECKING:
    from .host import Host


class Forwarder:
    def __init__(self, host: "Host", guest_port: int) -> None:
        self._host = host
        self._command = f"/lab/busybox nc {host.mgmt_ip} {guest_port}"
        self._listener = socket.create_server(("127.0.0.1", 0))
        self.port: int = self._listener.getsockname()[1]
        threading.Thread(target=self._accept, daemon=True).start()

    def close(self) -> None:
        self._listener.shutdown(socket.SHUT_RDWR)
        self._listener.close()

    def _accept(self) -> None:
        with suppress(OSError):
            while True:
                client, _ = self._listener.accept()
                threading.Thread(target=self._relay, args=(client,), daemon=True).start()

    def _relay(self, client: socket.socket) -> None:
        def to_client(data: bytes) -> None:
            with suppress(OSError):
                client.sendall(data)

        with client, suppress(OSError, LabError):
            relay = self._host.start(self._command, on_output=to_client)
            threading.Thread(target=self._to_guest, args=(client, relay), daemon=True).start()
            relay.wait(timeout=None)
            client.shutdown(socket.SHUT_RDWR)

    @staticmethod
    def _to_guest(client: socket.socket, relay: Process) -> None:
        with suppress(LabError):
            with suppress(OSError):
                while data := client.recv(65536):
                    relay.send(data)
            relay.send(b"")
