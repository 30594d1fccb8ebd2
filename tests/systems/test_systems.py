"""The whole job with other systems' libraries, kernels and processors: see docs/measurements.md."""

import re
import shutil

import pytest

from tests.demo import whole_job
from tests.lab import Lab
from tests.lab.tools import run_tool
from tests.systems import toolchains


def passed(summary):
    counts = dict(re.findall(r"# (\w+): +(\d+)", summary))
    return int(counts["PASS"]) == int(counts["TOTAL"]) > 0


@pytest.mark.parametrize("toolchain", [toolchains.oldest, toolchains.newest])
def test_the_whole_job_with_other_libraries(toolchain, monkeypatch):
    system = toolchain()
    system.make()
    monkeypatch.setenv("ROCEGUARD_BIN", shutil.copy(system.root / "build/roceguard", system.root))
    with Lab(hosts=3, rails=1) as lab:
        lab.run_all(f"mkdir -p {system.root.parent}; ln -s /lab/build {system.root}")
        whole_job(lab)
        mapped = lab.hosts[0].run("grep -h librxe /proc/[0-9]*/maps", check=False).stdout
    assert mapped and all("/lab/build/" in line for line in mapped.splitlines())


def test_the_unit_tests_with_the_oldest_libraries():
    assert passed(toolchains.oldest().make("check"))


def test_the_whole_job_on_linux_6_1():
    with Lab(hosts=3, rails=1, kernel="6.1") as lab:
        assert lab.hosts[0].run("uname -r").stdout.startswith("6.1.")
        whole_job(lab)


@pytest.mark.parametrize("page_bytes", [4096, 65536])
def test_the_unit_tests_on_arm64(page_bytes):
    system = toolchains.debian("bookworm", "arm64", "aarch64-linux-gnu-gcc")
    assert passed(system.make("check", f"LOG_COMPILER=qemu-aarch64 -p {page_bytes}"))
    assert "AArch64" in run_tool("readelf", "-h", system.root / "build/roceguard")
