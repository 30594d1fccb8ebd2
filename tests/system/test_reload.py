"""SIGHUP with peers that cannot be used. No lab is needed; test_systemd.py has the unit's side."""

import json
import os
import tempfile
from pathlib import Path

from tests.lab import wait_for
from tests.loopback import HOME, free_port, loopback_daemon


def test_unusable_peers_fail_it_and_the_old_policy_stays(tmp_path):
    def failed(peers):
        policy.write_text(json.dumps({"peers": peers}))
        daemon.reload()
        return "\nroceguard_policy_reload_failed 1\n" in daemon.get("/metrics")[1]

    policy, old, new = tmp_path / "policy", f"{HOME}:{free_port()}", f"{HOME}:{free_port()}"
    policy.write_text(json.dumps({"peers": old}))
    with (tempfile.TemporaryDirectory() as folder,
          loopback_daemon(tmp_path / "log", "--policy", policy) as daemon):
        os.chmod(folder, 0o755)
        listed = Path(folder, "peers")
        assert failed(f"{new},[1-") and failed(f"@{listed}")
        assert f"{listed}: No such file or directory; the old policy stays" in daemon.log
        listed.write_text(f"{new},[1-")
        assert failed(f"@{listed}")
        listed.write_text(new)
        listed.chmod(0o600 if os.geteuid() == 0 else 0)
        assert failed(f"@{listed}") and "Permission denied" in daemon.log
        wait_for(lambda: old in daemon.get("/v1/report")[1])
        listed.chmod(0o644)
        assert not failed(f"@{listed}")
        wait_for(lambda: new in daemon.get("/v1/report")[1])
        assert not failed(f"http://{old}/not-up-yet")


def test_the_policys_peers_do_not_count_beside_the_flag(tmp_path):
    policy = tmp_path / "policy"
    policy.write_text('{"peers": "@/nonexistent"}')
    with loopback_daemon(tmp_path / "log", "--policy", policy, "--peers",
                         f"{HOME}:{free_port()}") as daemon:
        daemon.reload()
        assert "\nroceguard_policy_reload_failed 0\n" in daemon.get("/metrics")[1]
