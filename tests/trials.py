"""Trials of apply and rollback that the tests sample and `./run adapters` runs in full."""

import signal
from collections.abc import Sequence
from typing import Any

from tests.lab import Host, Rail

from tests.configuring import affinities, assert_lossless, roceguard, set_policy

WRITABLE_FAMILIES = ("mlx5", "mlx5-ofed", "bnxt", "bnxt-debugfs", "bnxt-configfs",
                     "bnxt-profiles", "ice", "ice-vendor", "ionic", "generic")


def everything(rail: Rail) -> dict[str, Any]:
    """All that a rollback must bring back."""
    network = rail.host.run(f"ip -o address show dev {rail.netdev} scope global | cut -d' ' -f1-8;"
                            f"ip route show table all dev {rail.netdev} proto static;"
                            f"ip -6 route show table all dev {rail.netdev} proto static").stdout
    network = network.replace(" linkdown", "").replace(" tentative", "")
    return rail.state() | {"irqs": affinities(rail), "network": sorted(network.splitlines())}


def prepare(rails: Sequence[Rail], family: str) -> None:
    """Make them factory ports of that family, with routes that a reset would drop."""
    for rail in rails:
        rail.reload(family)
        rail.set_retrain_time(0.02)
    set_policy(rails[0].host, *rails)
    add_routes(rails)


def add_routes(rails: Sequence[Rail]) -> None:
    for rail in rails:
        dev, index = f"dev {rail.netdev} proto static", rail.index
        rail.host.run("ip -batch -", stdin=(
            f"address replace {rail.ipv6}/64 dev {rail.netdev} nodad\n"
            f"route replace 10.9.{index}.0/24 via 10.0.{index}.1 {dev} mtu 1400\n"
            f"route replace default via 10.0.{index}.1 {dev} table {100 + index}\n"
            f"route replace fd09:{index}::/64 via fd00:{index}::1 {dev}\n"))


def assert_as_before(rail: Rail, before: dict[str, Any], story: str) -> None:
    after = everything(rail)
    changed = {key: (before[key], after[key]) for key in before if before[key] != after[key]}
    assert not changed, f"{rail}, {story}: {changed}"


def converge_and_return(rails: Sequence[Rail], story: str) -> None:
    """Apply makes them lossless, a second apply writes nothing, and rollback undoes it all."""
    host = rails[0].host
    before = [everything(rail) for rail in rails]
    roceguard(host, "apply")
    for rail, old in zip(rails, before):
        assert_lossless(rail)
        assert everything(rail)["network"] == old["network"], story
        rail.clear_writes()
    assert roceguard(host, "apply --json").json()["changes"] == [], story
    assert [rail.writes() for rail in rails] == [[] for _ in rails], story
    roceguard(host, "rollback")
    for rail, old in zip(rails, before):
        assert_as_before(rail, old, story)


def from_random_states(rails: Sequence[Rail], seeds: Sequence[int]) -> None:
    """One seed for each rail; rails left over keep the state they have."""
    for rail, seed in zip(rails, seeds):
        rail.randomize(seed)
        rail.wait_for_link()
    add_routes(rails)
    converge_and_return(rails, f"seeds {list(seeds)}")


def writes_of_apply(rail: Rail) -> list[str]:
    rail.clear_writes()
    roceguard(rail.host, "apply")
    writes = rail.writes()
    roceguard(rail.host, "rollback")
    return writes


def fail_at(rail: Rail, nth: int) -> None:
    """The nth write fails: apply says so, and the port is as it was."""
    before = everything(rail)
    rail.fail_write(nth)
    roceguard(rail.host, "apply", expect=1)
    assert_as_before(rail, before, f"error at write {nth}")
    assert_no_open_journal(rail.host)


def kill_at(rail: Rail, nth: int, then_apply: bool) -> None:
    """Apply is killed at its nth write; the next run, of either kind, loses nothing."""
    before = everything(rail)
    rail.kill_writer(nth)
    killed = rail.host.run("exec roceguard apply", check=False)
    assert killed.rc in (-signal.SIGKILL, 128 + signal.SIGKILL), str(killed)
    if then_apply:
        roceguard(rail.host, "apply")
        assert_lossless(rail)
        assert everything(rail)["network"] == before["network"]
    roceguard(rail.host, "rollback")
    assert_as_before(rail, before, f"kill at write {nth}")
    assert_no_open_journal(rail.host)


def assert_no_open_journal(host: Host) -> None:
    left = host.run("ls -d /var/lib/roceguard/transaction.json /sys/kernel/config/*/rxe*",
                    check=False)
    assert not left.stdout, left.stdout
