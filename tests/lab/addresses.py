"""The lab's names and addresses. The guests' scripts derive the same ones."""

from ipaddress import IPv6Address


def host_name(host: int) -> str:
    return f"host{host}"


def mgmt_ip(host: int) -> str:
    return f"192.0.2.{10 + host}"


def rail_ipv4(host: int, rail: int) -> str:
    return f"10.0.{rail}.{10 + host}"


def rail_ipv6(host: int, rail: int) -> str:
    return str(IPv6Address(f"fd00:{rail}::{10 + host}"))


def mgmt_mac(host: int) -> str:
    return f"02:6d:67:00:{host:02x}:00"


def wire_mac(host: int, rail: int) -> str:
    return f"02:77:69:00:{host:02x}:{rail:02x}"
