"""The switch, witnessed by perftest and the NICs."""

from tests.lab import Rail, faults, in_parallel, incast, wait_for


def test_incast_drops_until_the_ports_are_lossless(lab):
    *senders, receiver = lab.rail(0)
    assert incast(senders, receiver, size=1 << 20).drops > 0

    in_parallel(Rail.make_lossless, lab.rail(0))
    result = incast(senders, receiver, size=2 << 20)
    assert result.drops == 0
    assert result.pauses > 0 and result.ecn_marks > 0
    counters = senders[0].counters()
    assert counters["tx_prio3_bytes"] > 0 and counters["rx_prio3_pause_duration"] > 0


def test_cable_faults_spare_other_traffic(lab):
    sender, receiver, _ = lab.rail(0)
    link = receiver.link

    def reaches(address, size=56):
        ping = f"/lab/busybox ping -c 1 -W 1 -s {size} {address}"
        return sender.host.run(ping, check=False).rc == 0

    with faults.flood(sender, receiver):
        link.blackhole(dscp=26)
        wait_for(lambda: link.counters(3)["fault_drops"])
        link.limit_mtu(1000)
        assert reaches(receiver.ipv6) and not reaches(receiver.ipv4, size=1200)
        link.clear()
        with faults.crc_errors(receiver):
            wait_for(lambda: receiver.counters()["rx_crc_errors_phy"])

        receiver.make_lossless()
        link.rewrite_dscp(8)
        wait_for(lambda: receiver.counters()["rx_prio1_packets"])
        receiver.stall([1])
        wait_for(lambda: receiver.counters()["rx_prio1_discards"])
