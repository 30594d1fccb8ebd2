"""Where the lab finds its sources and the product, and keeps what it builds."""

import os
from pathlib import Path

SOURCES = Path(__file__).resolve().parent
CHECKOUT = SOURCES.parent.parent


def cache() -> Path:
    path = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "roceguard"
    path.mkdir(parents=True, exist_ok=True)
    return path


def product() -> Path:
    return Path(os.environ.get("ROCEGUARD_BIN") or CHECKOUT / "build" / "roceguard").resolve()
