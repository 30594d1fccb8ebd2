"""Other systems' libraries and compilers, unpacked in the cache and never installed."""

import os
import re
from dataclasses import dataclass, replace
from pathlib import Path

from tests.lab import paths
from tests.lab.conda import conda
from tests.lab.tools import cached, run_tool

DEBIAN_PACKAGES = ("libc6-dev", "libcmocka-dev", "libcurl4-openssl-dev", "libevent-dev",
                   "libibverbs-dev", "libjson-c-dev", "libmnl-dev", "librdmacm-dev", "libssl-dev",
                   "libyaml-dev", "libnl-genl-3-dev", "libnl-route-3-dev", "ibverbs-providers",
                   "libarchive-dev", "libncurses-dev", "zlib1g-dev")
TRIPLETS = {"amd64": "x86_64-linux-gnu", "arm64": "aarch64-linux-gnu"}


@dataclass(frozen=True)
class Toolchain:
    root: Path  # Holds all that the program loads and the build machine lacks.
    settings: dict[str, str]
    flags: tuple[str, ...] = ()

    def make(self, *arguments: str) -> str:
        directory = self.root / "build"
        directory.mkdir(exist_ok=True)
        settings = [f"{name}={value}" for name, value in self.settings.items()]
        run_tool(paths.CHECKOUT / "configure", "--enable-werror", *self.flags, *settings,
                 cwd=directory)
        converters = [f"GCONV_PATH={path}" for path in self.root.glob("usr/lib/*/gconv")]
        return run_tool("make", "-s", f"-j{os.cpu_count()}", *converters, *arguments, cwd=directory)


def _sysroot(suite: str, architecture: str) -> Path:
    def make(root: Path) -> None:
        run_tool("mmdebstrap", "--variant=extract", f"--architectures={architecture}",
                 "--skip=check/qemu", f"--include={','.join(DEBIAN_PACKAGES)}", suite, root,
                 f"deb http://deb.debian.org/debian {suite} main")
        for link in [path for path in root.rglob("*") if path.is_symlink()]:
            target = link.readlink()
            if target.is_absolute():
                link.unlink()
                link.symlink_to(os.path.relpath(root / target.relative_to("/"), link.parent))

    return cached(f"sysroot-{suite}-{architecture}", make)


def debian(suite: str, architecture: str, compiler: str, first: Path | None = None) -> Toolchain:
    """A release's own libraries and loader, but for those under `first`."""
    root, triplet = _sysroot(suite, architecture), TRIPLETS[architecture]
    libraries = [root / "lib" / triplet, root / "usr/lib" / triplet]
    includes = [root / "usr/include" / triplet, root / "usr/include"]
    if first:
        run_tool("cp", "-a", f"{first}/lib/.", libraries[1])
        run_tool("cp", "-a", f"{first}/include/.", includes[1])
    search = ":".join(map(str, [*libraries, libraries[1] / "libibverbs"]))
    return Toolchain(root, {
        "CC": f"{compiler} --sysroot={root} -B{libraries[1]}",
        "CPPFLAGS": " ".join(f"-isystem {path}" for path in includes),
        "PKG_CONFIG": f"env PKG_CONFIG_SYSROOT_DIR={root} pkg-config",
        "PKG_CONFIG_LIBDIR": f"{libraries[1]}/pkgconfig",
        "LDFLAGS": f"-L{libraries[0]} -L{libraries[1]} -Wl,--disable-new-dtags,-rpath,{search} "
                   f"-Wl,--dynamic-linker={next(libraries[0].glob('ld-linux-*'))}",
    }, (f"--host={triplet}",))


def oldest() -> Toolchain:
    """No library or header is newer than RHEL 9.0's or Ubuntu 22.04's."""
    system = debian("bullseye", "amd64", "gcc-11", conda("json-c", "--no-deps", "json-c=0.13.1"))
    # Those systems have these three names: json-c 0.14, rdma-core 34 and Linux 5.14 brought them.
    newer = system.root / "newer.h"
    if not newer.exists():
        newer.write_text("#define json_tokener_get_parse_end(t) ((size_t)(t)->char_offset)\n"
                         "#define ibv_reg_dmabuf_mr(...) (errno = EOPNOTSUPP, NULL)\n"
                         "#define RDMA_DRIVER_IRDMA RDMA_DRIVER_I40IW\n")
    libraries = re.findall(r"pkgconfig\((?!cmocka|libarchive)(\S+)\)",
                           (paths.CHECKOUT / "rpm/roceguard.spec").read_text())
    query = f"env PKG_CONFIG_LIBDIR={system.settings['PKG_CONFIG_LIBDIR']} pkg-config".split()
    return replace(system, settings=system.settings | {
        "LIBS": "-ldl",  # Those systems have it in libc.
        "DEPS_CFLAGS": f"-include {newer} -isystem {system.root}/usr/include/libnl3",
        "DEPS_LIBS": run_tool(*query, "--libs-only-l", *libraries).strip()})


def newest() -> Toolchain:
    root = conda("newest", "gcc_linux-64", "json-c", "libcurl", "libevent", "openssl", "rdma-core",
                 "libnl", "yaml", "libarchive", "ncurses", "zlib")
    compiler = root / "bin" / "x86_64-conda-linux-gnu-gcc"
    return Toolchain(root, {
        # conda-forge has no libmnl, so the build machine's C library and headers serve.
        "CC": f"{compiler} --sysroot=/ -B/usr/lib/x86_64-linux-gnu",
        "CPPFLAGS": f"-isystem {root}/include -idirafter /usr/include/x86_64-linux-gnu",
        "PKG_CONFIG_PATH": f"{root}/lib/pkgconfig",
        "LDFLAGS": f"-L{root}/lib -L/usr/lib/x86_64-linux-gnu "
                   f"-Wl,--disable-new-dtags,-rpath,{root}/lib",
    })
