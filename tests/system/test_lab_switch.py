"""The switch, witnessed by perftest."""

from tests.lab import Rail, in_parallel, incast


def test_incast_drops_until_the_ports_are_lossless(lab):
    *senders, receiver = lab.rail(0)
    assert incast(senders, receiver, size=1 << 20).drops > 0

    in_parallel(Rail.make_lossless, lab.rail(0))
    result = incast(senders, receiver, size=2 << 20)
    assert result.drops == 0
    assert result.pauses > 0 and result.ecn_marks > 0
    counters = senders[0].counters()
    assert counters["tx_prio3_bytes"] > 0 and counters["rx_prio3_pause_duration"] > 0
