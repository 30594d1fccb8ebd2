"""Waiting for conditions, and doing things at once."""

import time
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

Item = TypeVar("Item")
Value = TypeVar("Value")


def wait_for(condition: Callable[[], Value], timeout: float = 20, interval: float = 0.05,
             what: str = "") -> Value:
    """Return the condition's first true value, or raise TimeoutError."""
    deadline = time.monotonic() + timeout
    while not (value := condition()):
        if time.monotonic() > deadline:
            raise TimeoutError(f"waited {timeout} s for {what or 'a condition'}; last: {value!r}")
        time.sleep(interval)
    return value


def in_parallel(action: Callable[[Item], Value], items: Iterable[Item]) -> list[Value]:
    """Apply the action to all items at once, and return the results in their order."""
    with ThreadPoolExecutor(max_workers=64) as pool:
        return list(pool.map(action, items))
