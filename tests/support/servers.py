"""Throwaway Redis and PostgreSQL servers on loopback, which a test may stop and start."""

import os
import random
import shutil
import signal
import socket
import subprocess
import tempfile
from pathlib import Path

import psycopg

from tests.support.waiting import eventually


def free_port():
    """One below the range of outgoing connections, so that it stays free across a restart."""
    while True:
        port = random.SystemRandom().randrange(10_000, 20_000)
        if not listens(port):
            return port


def listens(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


class Server:
    user = None

    def __init__(self):
        self.port = free_port()
        self.folder = Path(tempfile.mkdtemp(prefix="eagle-server-"))
        self.process = None

    def __enter__(self):
        self.start()
        return self

    def __exit__(self, *_):
        self.stop()
        shutil.rmtree(self.folder, ignore_errors=True)

    def start(self):
        quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
        self.process = subprocess.Popen(self.command(), cwd=self.folder, user=self.user, **quiet)
        eventually(self.answers)

    def stop(self):
        if self.process and self.process.poll() is None:
            self.process.send_signal(signal.SIGCONT)
            self.process.send_signal(self.stop_signal)
            self.process.wait()

    def answers(self):
        return listens(self.port)


class Redis(Server):
    stop_signal = signal.SIGKILL
    program = shutil.which("redis-server")

    @property
    def url(self):
        return f"redis://127.0.0.1:{self.port}/0"

    def command(self):
        return [self.program, "--bind", "127.0.0.1", "--port", str(self.port), "--save", ""]


class Postgres(Server):
    # Its "immediate" shutdown: the next start recovers as from a crash.
    stop_signal = signal.SIGQUIT
    program = shutil.which("postgres") or max(
        map(str, Path("/usr/lib/postgresql").glob("*/bin/postgres")), default=None
    )
    # It refuses to run as root.
    user = "nobody" if os.geteuid() == 0 else None

    def __init__(self):
        super().__init__()
        if self.user:
            shutil.chown(self.folder, self.user)
        initdb = [Path(self.program).with_name("initdb"), "--no-sync", "--auth=trust"]
        options = ["--username=eagle", "--encoding=UTF8", "--locale=C.UTF-8", "data"]
        subprocess.run(
            initdb + options, cwd=self.folder, user=self.user, check=True, capture_output=True
        )

    @property
    def url(self):
        return f"postgresql://eagle@127.0.0.1:{self.port}/postgres"

    def command(self):
        return [self.program, "-D", "data", "-h", "127.0.0.1", "-p", str(self.port), "-k", ""]

    def answers(self):
        try:
            psycopg.connect(self.url, connect_timeout=2).close()
        except psycopg.OperationalError:
            return False
        return True
