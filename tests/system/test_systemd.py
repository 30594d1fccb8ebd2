"""The shipped unit, under systemd as process 1. The tests share one boot."""

import json
import time
from pathlib import Path

import pytest

from tests.configuring import POLICY, affinities, assert_lossless, observe, set_policy
from tests.lab import Lab, systemd, wait_for

ETC = Path(__file__).resolve().parents[2] / "etc"
UNITS = "/etc/systemd/system"
WATCHDOG_SECONDS = 5

# Each records what it finds at the moment that it is allowed to start.
SCHEDULER = """[Service]
Type=oneshot
ExecStart=/lab/busybox sh -c 'cat /sys/class/net/rail*/mtu >/tmp/%n'
[Install]
WantedBy=multi-user.target
"""
TRIAL = """exec >/tmp/trial 2>/dev/null
for path in /etc /usr/local /opt /var/lib /var/lib/roceguard /run/roceguard; do
    (: >$path/trial) && rm $path/trial && echo $path
done
mount -t tmpfs none /tmp && echo mounted
head -c 256 /sys/class/net/rail0/device/config | wc -c
"""


@pytest.fixture(scope="module")
def booted(lab_keeper):
    """Its rails need debugfs, configfs and a vendor's tool."""
    lab_keeper.close()
    with Lab(hosts=1, rails=4, cpus=2, numa_nodes=2, kernel_args=systemd.KERNEL_ARGS) as lab:
        host = lab.hosts[0]
        host.rails[1].reload("ice-vendor")
        host.rails[2].reload("ionic")
        host.rails[3].reload("bnxt-debugfs")
        set_policy(host, mode="enforce")
        for name in ("roceguard.service", "roceguard-fabric.service"):
            unit = (ETC / f"systemd/{name}.in").read_text()
            host.write(f"{UNITS}/{name}", unit.replace("@sbindir@", "/usr/local/bin"))
        host.write(f"{UNITS}/roceguard.service.d/test.conf",
                   f"[Service]\nWatchdogSec={WATCHDOG_SECONDS}\nRestartSec=0\n"
                   "ExecStartPre=/lab/busybox sh /tmp/trial.sh\n")
        host.write("/tmp/trial.sh", TRIAL)
        host.write("/etc/default/roceguard", 'DAEMON_FLAGS="--listen :15000"\n')
        host.write("/etc/sysusers.d/roceguard.conf", (ETC / "systemd/roceguard.conf").read_text())
        for name in ("slurmd", "kubelet"):
            host.write(f"{UNITS}/{name}.service", SCHEDULER)
        host.run("systemctl enable roceguard slurmd kubelet")
        systemd.boot(host)
        yield host


@pytest.fixture
def guest(booted, request):
    failed_before = request.session.testsfailed
    yield booted
    if request.session.testsfailed > failed_before:
        print(systemd.journal(booted))


def service(host, name):
    return systemd.properties(host, "roceguard", name)[name]


def watcher_pid(host):
    keeper = service(host, "MainPID")
    return host.read(f"/proc/{keeper}/task/{keeper}/children").split()[0]


@pytest.mark.slow
def test_slurmd_and_kubelet_start_on_ports_that_are_already_right(guest):
    assert guest.read("/proc/1/comm") == "systemd\n"
    for name in ("slurmd", "kubelet"):
        assert guest.read(f"/tmp/{name}.service").split() == ["4200"] * 4
    for rail in guest.rails:
        assert_lossless(rail)
    assert guest.rails[3].state()["cc.tos_dscp"] == 26  # Its files have mode 0400.
    assert set(affinities(guest.rails[1])) == {"1"}


def test_the_sandbox_bars_writes_but_hides_no_fact(guest):
    def statuses(report):
        return {(each["id"], each["port"], each["status"]) for each in report["findings"]}

    assert guest.read("/tmp/trial").split() == ["/var/lib/roceguard", "/run/roceguard", "256"]
    inside = guest.run("/lab/busybox wget -qO- http://127.0.0.1:15000/v1/report").json()
    assert statuses(observe(guest)) <= statuses(inside)
    (lldp_socket,) = guest.read("/proc/net/packet").splitlines()[1:]
    held = guest.run(f"cd /proc/{watcher_pid(guest)}; stat -c %U .; ls -l fd").stdout
    assert held.startswith("roceguard\n") and "/dev/infiniband/uverbs" in held
    assert f"socket:[{lldp_socket.split()[-1]}]" in held


def test_the_fabric_service_runs_without_root_on_loopback(guest):
    guest.write("/etc/roceguard/hosts", "127.0.0.1:15000\n")
    guest.run("systemctl start roceguard-fabric")
    wait_for(lambda: 'hosts{state="reported"} 1' in guest.run(
        "/lab/busybox wget -qO- http://127.0.0.1:14793/metrics", check=False).stdout)
    pid = systemd.properties(guest, "roceguard-fabric", "MainPID")["MainPID"]
    assert guest.run(f"stat -c %U /proc/{pid}").stdout == "roceguard\n"
    assert "127.0.0.1:14793" in guest.run("ss -Hltn").stdout
    guest.run("systemctl stop roceguard-fabric")


def test_a_reload_fails_on_a_bad_policy_and_takes_a_good_one(guest):
    for cause, policy in (("policy.json:1", "{broken"), ("a [ has no ]", '{"peers": "gpu[1-"}'),
                          ("token file /none", '{"token_file": "/none"}')):
        guest.write(POLICY, policy)
        assert guest.run("systemctl reload roceguard", check=False).rc != 0
        assert cause in guest.read("/run/roceguard/reload")
    wait_for(lambda: "the reload failed" in service(guest, "StatusText"))
    guest.write(POLICY, json.dumps({"mode": "observe", "ports": {"match": ["rail0"]}}))
    guest.run("systemctl reload roceguard")
    wait_for(lambda: service(guest, "StatusText").startswith("observing; "))


@pytest.mark.slow
def test_the_watchdog_spares_a_hung_firmware_read_and_restarts_a_hung_daemon(guest):
    guest.rails[0].delay_counters(60)
    time.sleep(WATCHDOG_SECONDS + 3)  # The time that passes is the subject.
    stuck = guest.run("cat /proc/[0-9]*/task/*/stat | grep -c ') D'", check=False).stdout
    guest.rails[0].delay_counters(0)
    assert int(stuck) > 0
    assert systemd.properties(guest, "roceguard", "NRestarts", "SubState") == {
        "NRestarts": "0", "SubState": "running"}

    guest.run(f"touch /run/roceguard/kept; kill -STOP {watcher_pid(guest)}")
    wait_for(lambda: systemd.properties(guest, "roceguard", "NRestarts", "SubState") == {
        "NRestarts": "1", "SubState": "running"}, timeout=60, interval=0.5)
    guest.run("systemctl stop roceguard; test -e /run/roceguard/kept")
    assert service(guest, "Result") == "success"
    assert_lossless(guest.rails[0])
