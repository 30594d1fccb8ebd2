"""The PCI bus of a GPU server, mounted over a guest's own until the next reset.

Each rail's real address sits under a switch with a GPU, an NVMe drive that runs below its bridge's
speed and a management endpoint. Beside them are a BMC's VGA, and a narrow switch with ACS on that
holds the NVLink bridges. The bridge above each GPU borrows the configuration space of a real root
port, so that the kernel and setpci act on it.
"""

import io
import struct
import tarfile
from pathlib import PurePosixPath

from tests.lab import Host

TOP = "/tmp/pci"
GEN5_X16 = (32, 16)
NVIDIA, AMD, MELLANOX, INTEL, BROADCOM = 0x10de, 0x1002, 0x15b3, 0x8086, 0x1000
BRIDGE = 0x060400
ACS, ATS = 0x0d, 0x0f
REDIRECT, DIRECT_TRANSLATED = 0x1d, 0x40


def config_space(control: int, capability: int = ACS) -> bytes:
    """Error reporting at 0x100, which leads to that capability at 0x180."""
    space = bytearray(0x200)
    struct.pack_into("<I", space, 0x100, 0x180 << 20 | 0x0001)
    struct.pack_into("<IHH", space, 0x180, capability, 0x7f, control)
    return bytes(space)


class GpuServer:
    def __init__(self, host: Host, vendor: int = NVIDIA) -> None:
        self._host = host
        self._entries: dict[str, bytes | PurePosixPath] = {}
        self.gpus: list[str] = []
        self.gpu_bridges: list[str] = []
        self.nic_bridges: list[str] = []
        self.drive_bridges: list[str] = []
        self.switches: list[str] = []
        real = host.run("cd /sys/class/net; realpath rail*/device").stdout.split()
        for index, path in enumerate(map(PurePosixPath, real)):
            self._add_rail(index, path, vendor)
        self._add_bystanders()
        self._mount()

    def train(self, address: str, speed: float, width: int) -> None:
        for name, text in self._link("current", (speed, width)).items():
            self.write(address, name, text)

    def limit(self, address: str, speed: float, width: int) -> None:
        """What the device, or the slot below this bridge, can do."""
        for name, text in self._link("max", (speed, width)).items():
            self.write(address, name, text)

    def join(self, *addresses: str) -> None:
        """Makes them the links of one adapter."""
        for address in addresses:
            self._host.run(f"mkdir -p {TOP}/devices/{address}/infiniband/mlx5")
            self.write(address, "infiniband/mlx5/sys_image_guid", "0200:0000:0000:0001\n")

    def set_acs(self, address: str, control: int) -> None:
        self.write(address, "config", config_space(control))

    def enable_ats(self, address: str) -> None:
        self.write(address, "config", config_space(0x8000, ATS))

    def link(self, address: str, name: str, target: str) -> None:
        self._host.run(f"ln -sfn {target} {TOP}/devices/{address}/{name}")

    def write(self, address: str, name: str, text: str | bytes) -> None:
        self._host.write(f"{TOP}/devices/{address}/{name}", text)

    def _add_rail(self, index: int, real: PurePosixPath, vendor: int) -> None:
        def at(bus: int, slot: int = 0) -> str:
            return f"0001:{16 * (index + 1) + bus:02x}:{slot:02x}.0"

        root = self._add(f"pci{at(0)[:7]}", at(0, 1), INTEL, BRIDGE)
        switch = self._add(root, at(1), BROADCOM, BRIDGE)
        drive, gpu, nic, admin = (self._add(switch, at(2, slot), BROADCOM, BRIDGE)
                                  for slot in (0, 1, 2, 31))
        self._add(drive, at(3), 0x144d, 0x010802, link=(16, 4))
        # Idle, so its link has slowed down.
        card = self._add(gpu, at(4), vendor, 0x030200 if vendor == NVIDIA else 0x120000,
                         link=(2.5, 16))
        self._add(nic, real.name, MELLANOX, 0x020000)
        self._add(admin, at(6), BROADCOM, 0x010700)
        self._entries[f"{card}/driver"] = PurePosixPath("nvidia" if vendor == NVIDIA else "amdgpu")
        self._entries[f"{gpu}/config"] = real.parent / "config"
        self.gpus.append(at(4))
        self.switches.append(at(1))
        self.drive_bridges.append(at(2, 0))
        self.gpu_bridges.append(at(2, 1))
        self.nic_bridges.append(at(2, 2))

    def _add_bystanders(self) -> None:
        root = self._add("pci0002:00", "0002:00:0e.0", INTEL, BRIDGE, link=(5, 1))
        self._add(root, "0002:01:00.0", 0x102b, 0x030000, link=(5, 1))
        root = self._add("pci0002:80", "0002:80:01.0", INTEL, BRIDGE, link=(16, 2))
        switch = self._add(root, "0002:81:00.0", 0x11f8, BRIDGE, link=(16, 2))
        for slot in range(4):
            port = self._add(switch, f"0002:82:0{slot}.0", 0x11f8, BRIDGE, acs=REDIRECT)
            self._add(port, f"0002:8{3 + slot}:00.0", NVIDIA, 0x068000, link=(8, 2))

    @staticmethod
    def _link(which: str, link: tuple[float, int]) -> dict[str, str]:
        return {f"{which}_link_speed": f"{link[0]:.1f} GT/s PCIe\n",
                f"{which}_link_width": f"{link[1]}\n"}

    def _add(self, parent: str, address: str, vendor: int, kind: int,
             link: tuple[float, int] = GEN5_X16, acs: int = 0) -> str:
        path = f"{parent}/{address}"
        files = {"vendor": f"{vendor:#06x}\n", "device": "0x0001\n", "class": f"{kind:#08x}\n",
                 **self._link("current", link), **self._link("max", GEN5_X16)}
        self._entries |= {f"{path}/{name}": text.encode() for name, text in files.items()}
        self._entries[f"{path}/config"] = config_space(acs)
        self._entries[f"devices/{address}"] = PurePosixPath(TOP, path)
        return path

    def _mount(self) -> None:
        packed = io.BytesIO()
        with tarfile.open(fileobj=packed, mode="w:gz") as archive:
            for name, content in self._entries.items():
                entry = tarfile.TarInfo(name)
                if isinstance(content, bytes):
                    entry.size = len(content)
                    archive.addfile(entry, io.BytesIO(content))
                else:
                    entry.type, entry.linkname = tarfile.SYMTYPE, str(content)
                    archive.addfile(entry)
        self._host.write(f"{TOP}.tgz", packed.getvalue())
        self._host.run(f"set -e; mkdir {TOP}; tar -xmzf {TOP}.tgz -C {TOP} --no-same-owner;"
                       f"mount --bind {TOP}/devices /sys/bus/pci/devices;"
                       "mount -t tmpfs tmpfs /sys/module")
