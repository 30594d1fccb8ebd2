"""Run in a guest: shares /dev/infiniband as rdma/shared, by the kubelet's device plugin API."""

import threading
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import grpc

DIRECTORY = "unix:///var/lib/kubelet/device-plugins"


def field(number: int, value: str | bytes) -> bytes:
    """Of a protocol buffer, and shorter than 16 KiB."""
    data = value.encode() if isinstance(value, str) else value
    return bytes([number << 3 | 2, len(data) & 127 | 128, len(data) >> 7]) + data


def list_and_watch(*_: object) -> Iterator[bytes]:
    yield b"".join(field(1, field(1, str(each)) + field(2, "Healthy")) for each in range(8))
    threading.Event().wait()


def allocate(*_: object) -> bytes:
    return field(1, b"".join(field(3, field(1, str(path)) + field(2, str(path)) + field(3, "rw"))
                             for path in Path("/dev/infiniband").iterdir()))


server = grpc.server(ThreadPoolExecutor(4), [grpc.method_handlers_generic_handler(
    "v1beta1.DevicePlugin", {
        "GetDevicePluginOptions": grpc.unary_unary_rpc_method_handler(lambda *_: b""),
        "ListAndWatch": grpc.unary_stream_rpc_method_handler(list_and_watch),
        "Allocate": grpc.unary_unary_rpc_method_handler(allocate)})])
server.add_insecure_port(f"{DIRECTORY}/rdma.sock")
server.start()
grpc.insecure_channel(f"{DIRECTORY}/kubelet.sock", [("grpc.default_authority", "localhost")]
                      ).unary_unary("/v1beta1.Registration/Register")(
    field(1, "v1beta1") + field(2, "rdma.sock") + field(3, "rdma/shared"))
server.wait_for_termination()
