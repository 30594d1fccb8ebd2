"""What each kind of package holds and says of itself."""

import re
import tarfile
from pathlib import PurePosixPath

from tests.lab import paths
from tests.lab.tools import run_tool

NOT_DISTRIBUTED = (".ci/", ".gitignore")


def files_in(archive):
    with tarfile.open(archive) as tar:
        return {member.name for member in tar if member.isfile() or member.islnk()}


def base_names(files):
    return {PurePosixPath(name).name.removesuffix(".gz") for name in files}


def rpm_query(built, *arguments):
    return run_tool("rpm", "--dbpath", built("work") / "rpmdb", "-qp", *arguments, built("*.rpm"))


def test_the_tarball_is_the_repository_and_the_configure_script(built):
    packed = {name.split("/", 1)[1] for name in files_in(built("*.tar.gz"))}
    tracked = set(run_tool("git", "ls-files", cwd=built("work/git")).splitlines())
    assert {name for name in tracked - packed if not name.startswith(NOT_DISTRIBUTED)} == set()
    assert {name for name in packed - tracked if not name.startswith("build-aux/")} == {
        "Makefile.in", "aclocal.m4", "config.h.in", "configure"}


def test_the_packages_hold_all_that_make_install_gives(built):
    installed = base_names(files_in(built("from-git.tar")))
    assert installed >= {path.name for folder in ("docs", "man", "etc/slurm")
                         for path in built(f"work/git/{folder}").rglob("*") if path.is_file()}
    assert installed >= {"roceguard.service", "roceguard.conf", "lossless.json", "daemonset.yaml"}
    in_deb = base_names(run_tool("dpkg-deb", "-c", built("*.deb")).split())
    assert installed - in_deb == {"CHANGELOG.md"} and "changelog" in in_deb
    assert installed <= base_names(rpm_query(built, "--list").split())


def test_all_have_one_version(built):
    version = run_tool(built("roceguard"), "--version").split()[1]
    assert run_tool("dpkg-deb", "-f", built("*.deb"), "Version").strip() == version
    assert rpm_query(built, "--queryformat", "%{VERSION}") == version
    assert f"appVersion: {version}" in built("work/git/etc/kubernetes/chart/Chart.yaml").read_text()
    assert f"roceguard:{version}" in built("work/git/etc/kubernetes/job.yaml").read_text()


def test_the_build_dependencies_are_those_of_configure():
    """A build here would not notice, as this machine has them all."""
    def text(name):
        return (paths.CHECKOUT / name).read_text()

    lists = re.findall(r"PKG_CHECK_MODULES\(\[\w+\],\s*\[([^]]*)\]", text("configure.ac"))
    modules = re.findall(r"[a-z][\w.-]+", " ".join(lists))
    assert "libibverbs" in modules
    for module in modules:
        assert f"BuildRequires:  pkgconfig({module})" in text("rpm/roceguard.spec")
        package = run_tool("dpkg-query", "--search", f"*/pkgconfig/{module}.pc").split(":")[0]
        assert f"\n {package}" in text("debian/control")
