"""The image, built by its Containerfile on a base that is made from Debian's packages."""

import io
import os
import subprocess
import tarfile
import tempfile
from pathlib import Path

from tests.lab import paths
from tests.lab.tools import cached, run_tool

NAME = "localhost/roceguard"


def _buildah(*arguments: str | Path) -> str:
    store = paths.cache() / "containers"
    return run_tool("buildah", "--root", store / "root", "--runroot", store / "run",
                    "--storage-driver", "vfs", *arguments).strip()


def _make_base(directory: Path) -> None:
    run_tool("mmdebstrap", "--variant=minbase", "--dpkgopt=path-exclude=/usr/share/doc/*",
             "--dpkgopt=path-exclude=/usr/share/locale/*", "trixie", directory / "base.tar",
             "deb http://deb.debian.org/debian trixie main")
    container = _buildah("from", "scratch")
    _buildah("add", container, directory / "base.tar", "/")
    _buildah("config", "--env", "PATH=/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin", container)
    _buildah("commit", "--rm", container, "localhost/base")


def build_pause_image(archive: Path) -> None:
    container = _buildah("from", "scratch")
    _buildah("add", container, "/bin/busybox", "/sleep")
    _buildah("config", "--entrypoint", '["/sleep", "1000000"]', container)
    _buildah("commit", "--rm", container, f"oci-archive:{archive}:localhost/pause:1")


def build_image() -> Path:
    """An OCI archive, from the tracked files as they are; or $ROCEGUARD_IMAGE."""
    if "ROCEGUARD_IMAGE" in os.environ:
        return Path(os.environ["ROCEGUARD_IMAGE"])
    cached("image-base", _make_base)
    archive = paths.CHECKOUT / "build" / "roceguard-image.tar"
    mirror = ["--build-arg=RDMA_CORE"] if "RDMA_CORE" in os.environ else []
    tree = run_tool("git", "stash", "create", cwd=paths.CHECKOUT).strip() or "HEAD"
    with tempfile.TemporaryDirectory() as context:
        sources = subprocess.check_output(["git", "archive", tree], cwd=paths.CHECKOUT)
        tarfile.open(fileobj=io.BytesIO(sources)).extractall(context)
        _buildah("build", "--layers", "--isolation=chroot", "--pull-never",
                 "--build-arg=BASE=localhost/base", *mirror, f"--tag={NAME}:0.1.0",
                 f"--file={context}/etc/kubernetes/Containerfile", context)
    archive.unlink(missing_ok=True)
    # A guest is slow to decompress.
    _buildah("push", "--disable-compression", f"{NAME}:0.1.0",
             f"oci-archive:{archive}:{NAME}:0.1.0")
    return archive
