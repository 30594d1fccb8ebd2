"""Storms and deadlocks form from the mechanics of PFC, and the NICs' counters show them."""

from tests.lab import Rail, faults, in_parallel, wait_for


def is_paused(rail):
    return rail.status()["paused"] == [3]


def stays_locked(links):
    """Whether nothing leaves these ports while 20 more pauses, half a second's worth, arrive."""
    before = [link.counters(3) for link in links]
    wait_for(lambda: all(link.counters(3)["pauses_received"] >= was["pauses_received"] + 20
                         for link, was in zip(links, before)))
    return [link.counters(3)["tx_frames"] for link in links] == [was["tx_frames"] for was in before]


def test_storm_and_deadlock(leaf_spine):
    fabric, rails = leaf_spine.fabric, leaf_spine.rail(0)
    sender, bystander, source, neighbour = rails
    in_parallel(Rail.make_lossless, rails)

    with faults.storm(source, [sender]), faults.flood(bystander, neighbour):
        wait_for(lambda: is_paused(bystander))
        assert stays_locked([source.link])
        assert not bystander.status()["pausing"]
        assert source.counters()["tx_prio3_pause_duration"] > 400_000
        assert bystander.counters()["rx_prio3_pause_duration"] > 400_000
    wait_for(lambda: not any(map(is_paused, rails)))
    assert fabric.drops() == 0

    ring = faults.deadlock_ring(fabric)
    with faults.deadlock(leaf_spine):
        assert stays_locked(ring)
        assert all(map(is_paused, rails))
        assert not any(rail.status()["pausing"] for rail in rails)
        assert fabric.drops() == 0
        sender.host.run(f"/lab/busybox ping -c 1 {source.ipv4}")

        for link in ring:
            link.set_watchdog(detect=0.1)
        wait_for(lambda: not any(map(is_paused, rails)))
        assert fabric.counters()["watchdog_drops"] > 0
