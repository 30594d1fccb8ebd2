"""Lists, policies and tokens that come through pipes, or never come. No lab is needed."""

import os
import subprocess
import tempfile
from pathlib import Path

import pytest

from tests.lab import wait_for
from tests.loopback import BINARY, HOME, free_port, loopback_daemon, reply, run, stand_in


@pytest.fixture
def fifo(tmp_path):
    os.mkfifo(tmp_path / "fifo")
    return tmp_path / "fifo"


@pytest.mark.parametrize("flags", ["--hosts @{}", "--hosts {home} --policy {}",
                                   "--hosts {home} --token-file {}"])
@pytest.mark.parametrize("writer", ["none", "stalled"])
def test_a_fifo_that_never_ends_is_named_within_the_timeout(flags, writer, fifo):
    with open(fifo, "rb+", buffering=0) if writer == "stalled" else open(os.devnull, "wb") as held:
        held.write(b"127")
        result = subprocess.run([BINARY, "fabric", "--timeout", "1",
                                 *flags.format(fifo, home=f"{HOME}:{free_port()}").split()],
                                capture_output=True, text=True, timeout=8)
    assert result.returncode == 2 and f"{fifo}: it did not end in time" in result.stderr


@pytest.mark.parametrize("command", [
    "{fabric} --hosts @<(sleep 0.3; echo {peer})",
    "{fabric} --hosts @<(echo {peer}) --policy <(echo {{}}) --token-file <(echo 0123456789abcdef)",
    "echo {peer} | {fabric} --hosts @/dev/stdin",
    "(sleep 0.3; echo {peer} >{fifo}) & {fabric} --hosts @{fifo}",
])
def test_a_pipe_that_ends_is_read(command, fifo):
    with stand_in(lambda request: reply(request, status=418)) as peer:
        line = command.format(fabric=f"{BINARY} fabric", peer=peer, fifo=fifo)
        result = subprocess.run(["bash", "-c", line], capture_output=True, text=True, timeout=60)
    assert "HTTP status 418" in result.stdout, result.stderr


def test_an_empty_pipe_is_an_empty_list():
    assert "names no host" in run("fabric", "--hosts", "@/dev/stdin", input="").stderr


def test_a_daemon_keeps_the_list_that_a_pipe_gave(tmp_path):
    asked = []
    (tmp_path / "policy").write_text('{"probes": {"refresh_seconds": 1}}')
    with (stand_in(lambda request: asked.append(reply(request))) as peer,
          tempfile.TemporaryDirectory() as folder):
        os.chmod(folder, 0o755)
        os.mkfifo(fifo := Path(folder, "fifo"))
        with (subprocess.Popen(["sh", "-c", f"echo {peer} >{fifo}"]),
              loopback_daemon(tmp_path / "log", "--policy", tmp_path / "policy", "--peers",
                              f"@{fifo}") as daemon):
            wait_for(lambda: len(asked) >= 3)
            with pytest.raises(OSError, match="No such device"):  # Nobody waits to read it again.
                os.open(fifo, os.O_WRONLY | os.O_NONBLOCK)
            assert "changes of peers" not in daemon.get("/v1/report")[1]
