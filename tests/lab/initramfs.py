"""The guests' root file system. Everything else comes from the build machine's /usr."""

import shutil
from collections.abc import Iterable
from pathlib import Path

from . import addresses, paths
from .build import Parts
from .kernel import MODULES
from .tools import run_tool

USERS = {"root": 0, "nobody": 65534}
BORROWED_FROM_ETC = ("ld.so.cache", "libibverbs.d", "libnl-3", "iproute2", "protocols", "services",
                     "os-release")


def _fill_etc(etc: Path, hosts: int) -> None:
    for name in BORROWED_FROM_ETC:
        source = Path("/etc") / name
        if source.is_dir():
            shutil.copytree(source, etc / name)
        elif source.exists():
            shutil.copy(source, etc)
    # Outside /etc, which every reset copies afresh.
    shutil.copytree("/etc/alternatives", etc.parent / "alternatives", symlinks=True)
    (etc / "alternatives").symlink_to("/lab/alternatives")
    (etc / "mtab").symlink_to("/proc/mounts")
    (etc / "passwd").write_text("root:x:0:0:root:/root:/bin/bash\n"
                                "nobody:x:65534:65534:nobody:/nonexistent:/usr/sbin/nologin\n")
    (etc / "group").write_text("root:x:0:\nnogroup:x:65534:\n")
    (etc / "nsswitch.conf").write_text("passwd: files\ngroup: files\nhosts: files\n")
    names = [f"{addresses.mgmt_ip(host)} {addresses.host_name(host)}\n" for host in range(hosts)]
    (etc / "hosts").write_text("127.0.0.1 localhost\n::1 localhost\n" + "".join(names))


def _fill_modules(directory: Path, parts: Parts) -> None:
    modules = parts.kernel.module_files()
    for module in [*modules, parts.nic]:
        shutil.copy(module, directory)
    (directory / "order").write_text(
        "".join(f"{module.stem} {MODULES.get(module.stem, '')}\n" for module in modules))


def _fill_programs(root: Path, parts: Parts) -> None:
    scripts = [path for path in (paths.SOURCES / "guest").iterdir() if not path.suffix]
    homes = {"init": root, "agent": root / "lab", "nicctl": root / "lab"}
    for program in [*scripts, *parts.guest_programs.iterdir()]:
        shutil.copy(program, homes.get(program.name, root / "lab" / "bin"))
    shutil.copy("/bin/busybox", root / "lab")


def make_initramfs(scratch: Path, parts: Parts, hosts: int, shares: Iterable[str]) -> Path:
    root = scratch / "root"
    for name in ("dev", "proc", "sys", "tmp", "root", "usr", "lab/bin", "lab/etc", "lab/modules"):
        (root / name).mkdir(parents=True)
    for name in ("bin", "sbin", "lib", "lib64"):
        (root / name).symlink_to(f"usr/{name}")
    _fill_etc(root / "lab" / "etc", hosts)
    _fill_modules(root / "lab" / "modules", parts)
    _fill_programs(root, parts)
    (root / "lab" / "settings").write_text(
        f"LAB_SHARES='{' '.join(shares)}'\nLAB_PRODUCT='{paths.product().name}'\n")
    run_tool("chmod", "-R", "a+rX,go-w", root)
    (root / "tmp").chmod(0o1777)
    archive = scratch / "initramfs"
    run_tool("cpio", "--create", "--format=newc", "--owner=0:0", "-O", archive, cwd=root,
             stdin=run_tool("find", ".", cwd=root))
    shutil.rmtree(root)
    return archive
