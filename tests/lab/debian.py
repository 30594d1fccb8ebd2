"""Debian packages, unpacked without being installed."""

from pathlib import Path

from .tools import cached, run_tool


def unpack_into(root: Path, *packages: str) -> None:
    run_tool("apt-get", "download", *packages, cwd=root)
    for archive in root.glob("*.deb"):
        run_tool("dpkg-deb", "-x", archive, root)
        archive.unlink()


def unpacked(*packages: str) -> Path:
    """A directory of the cache that holds these packages' files, and not their dependencies."""
    return cached("deb-" + "+".join(packages), lambda root: unpack_into(root, *packages))
