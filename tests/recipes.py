"""How working clusters are set up, entered by hand as their makers' scripts and guides do it."""

from dataclasses import dataclass, field

from tests.lab import Rail

EVERY_DSCP = {dscp: dscp // 8 for dscp in range(64)}
VLAN = 100
# Now and then Debian 12's dcb ends with "Protocol error" over a sound reply.
PATIENT_DCB = 'dcb() { command dcb "$@" || command dcb "$@"; }'


def by_dcb(entries: dict[int, int]) -> str:
    return "dcb app add dev $DEV dscp-prio " + " ".join(f"{d}:{p}" for d, p in entries.items())


def pfc_on(*priorities: int) -> str:
    return "dcb pfc set dev $DEV prio-pfc all:off " + " ".join(f"{p}:on" for p in priorities)


def default_tos(tos: int) -> str:
    directory = "/sys/kernel/config/rdma_cm/$RDMA"
    return (f"mkdir -p {directory}; echo {tos} >{directory}/ports/1/default_roce_tos; "
            f"rmdir {directory}")


def by_nicctl(roce: tuple[int, int], rest: int) -> list[str]:
    dscp, priority = roce
    others = ",".join(str(each) for each in range(64) if each not in (dscp, 46))
    update = "nicctl update qos {} --bdf $BDF "
    return [
        "nicctl update qos --bdf $BDF --classification-type dscp",
        "nicctl update port --bdf $BDF --pause-type pfc --rx-pause enable --tx-pause enable",
        update.format("dscp-to-priority") + f"--dscp {others} --priority {rest}",
        update.format("dscp-to-priority") + f"--dscp {dscp} --priority {priority}",
        update.format("dscp-to-priority") + "--dscp 46 --priority 6",
        update.format("scheduling") + f"--priority {priority},{rest},6 --dwrr 99,1,0 "
                                      "--rate-limit 0,0,10",
        update.format("pfc") + f"--priority {priority} --no-drop enable",
        "nicctl update dcqcn -r $RDMA -i 1 --cnp-dscp 46",
        "nicctl update port --bdf $BDF --admin-state up",
    ]


def enter(rail: Rail, *commands: str) -> None:
    """Run them with the rail's names in $DEV, $RDMA and $BDF, its numbers in $RAIL and $HOST."""
    rail.host.run(f"set -e; {PATIENT_DCB}; DEV={rail.netdev} RDMA={rail.rdma} "
                  f"BDF={rail.bdf} RAIL={rail.index} HOST={rail.host.index}\n"
                  + "\n".join(commands))
    rail.wait_for_link()


@dataclass(frozen=True)
class Recipe:
    family: str
    dscp: int
    priority: int
    commands: list[str]
    departure: str
    """Makes one host differ."""
    tos: int = 0
    """What jobs should use, if the recipe says."""
    switch_map: dict[int, int] = field(default_factory=dict)
    switch_pfc: tuple[int, ...] = ()
    by_tag: bool = False

    def enter_on(self, rail: Rail) -> None:
        """On the host's port, and on the switch port that it is cabled to."""
        if self.family != "mlx5":
            rail.reload(self.family)
        rail.set_retrain_time(0.05)
        rail.link.set_pfc(self.switch_pfc or [self.priority])
        if self.by_tag:
            rail.link.configure(trust_pcp=1)
        for dscp, priority in self.switch_map.items():
            rail.link.map_dscp(dscp, priority)
        enter(rail, *self.commands)


JUMBO = "ip link set $DEV mtu 9000"
FORCED_TOS = "/sys/class/infiniband/$RDMA/tc/1/traffic_class"
SONIC_MAP = {dscp: 1 for dscp in range(64)} | {8: 0, 5: 2, 3: 3, 4: 4, 46: 5, 48: 6}
POINT_TO_POINT = [
    "ip address flush dev $DEV scope global",
    "ip address add 10.1.$RAIL.$HOST/31 dev $DEV",
    "ip route add default via 10.1.$RAIL.$((HOST ^ 1)) dev $DEV table 10$((RAIL + 1))",
    "ip rule add from 10.1.$RAIL.$HOST table 10$((RAIL + 1))",
]
ON_A_VLAN = [
    "ip address flush dev $DEV scope global",
    f"ip link add link $DEV name $DEV.{VLAN} type vlan id {VLAN} egress-qos-map "
    + " ".join(f"{each}:3" for each in range(8)),
    f"ip link set $DEV.{VLAN} up",
    f"ip address add 10.2.$RAIL.$((10 + HOST))/24 dev $DEV.{VLAN}",
]

RECIPES = {
    "least": Recipe("mlx5", 26, 3, [JUMBO, by_dcb(EVERY_DSCP), pfc_on(3)], departure=pfc_on(4)),
    "doroce": Recipe(
        "mlx5-ofed", 26, 3,
        [by_dcb(EVERY_DSCP), pfc_on(3), default_tos(106), f"echo 106 >{FORCED_TOS}",
         "printf 'NCCL_IB_TC=106\\nNCCL_IB_GID_INDEX=1\\n' >/etc/nccl.conf"],
        departure=f"echo 160 >{FORCED_TOS}", tos=106),
    "spectrum-x": Recipe(
        "mlx5-ofed", 24, 3,
        [by_dcb(EVERY_DSCP), pfc_on(3), default_tos(96), f"echo 96 >{FORCED_TOS}",
         "for enable in /sys/class/net/$DEV/ecn/roce_?p/enable/*; do echo 0 >$enable; done"],
        departure=by_dcb({24: 0}), tos=96),
    "broadcom": Recipe(
        "bnxt", 26, 3,
        ["dcb ets set dev $DEV tc-tsa 0:ets 1:ets 2:strict tc-bw 0:50 1:50 prio-tc all:0 3:1 7:2",
         pfc_on(3), "dcb app add dev $DEV dgram-port-prio 4791:3", by_dcb({26: 3, 48: 7})],
        departure=pfc_on(), switch_map={48: 7}),
    "pollara": Recipe(
        "ionic", 24, 3, by_nicctl((24, 3), rest=0) + POINT_TO_POINT,
        departure="nicctl update qos pfc --bdf $BDF --priority 3 --no-drop disable",
        switch_map={dscp: 0 for dscp in range(64)} | {24: 3, 46: 6}),
    "oracle": Recipe(
        "ionic", 10, 0, [JUMBO, *by_nicctl((10, 0), rest=1), default_tos(41)],
        departure=default_tos(106), tos=41,
        switch_map={dscp: 1 for dscp in range(64)} | {10: 0, 46: 6}),
    "switch-vendor": Recipe(
        "mlx5", 40, 5, [by_dcb({40: 5, 48: 6}), pfc_on(5), default_tos(162)],
        departure=pfc_on(3), tos=162),
    "sonic": Recipe(
        "mlx5", 3, 3, [by_dcb(SONIC_MAP), pfc_on(3, 4)], departure=default_tos(106),
        switch_map=SONIC_MAP, switch_pfc=(3, 4)),
    "vlan": Recipe(
        "mlx5", 26, 3, [pfc_on(3), *ON_A_VLAN], by_tag=True,
        departure=f"ip link set $DEV.{VLAN} type vlan egress-qos-map "
                  + " ".join(f"{each}:2" for each in range(8))),
}
