"""Programs from conda-forge, where Debian has none or an old one."""

import subprocess
from pathlib import Path

from . import paths


def conda(name: str, *packages: str) -> Path:
    """Made in place, as its files name their own folder."""
    prefix = paths.cache() / f"conda-{name}"
    if not (prefix / "whole").exists():
        subprocess.run(["micromamba", "create", "--quiet", "--yes", "--prefix", prefix,
                        "--override-channels", "--channel", "conda-forge", *packages], check=True)
        (prefix / "whole").touch()
    return prefix
