"""A real PostgreSQL on loopback, in a temporary folder."""

import os
import shutil
import signal
import socket
import subprocess
import tempfile
import time
from itertools import count
from pathlib import Path

import psycopg

from support.requirements import unavailable


class Postgres:
    password = "s3cret-pass"

    def __enter__(self):
        self._programs = _find_programs()
        self._home = Path(tempfile.mkdtemp(prefix="cuegraph-postgres-"))
        self._numbers = count()
        (self._home / "password").write_text(self.password)
        # PostgreSQL refuses to run as root.
        self._account = "nobody" if hasattr(os, "geteuid") and os.geteuid() == 0 else None
        if self._account:
            shutil.chown(self._home, self._account)
        with socket.socket() as probe:
            probe.bind(("127.0.0.1", 0))
            self.port = probe.getsockname()[1]
        options = "-D data -U cuegraph -A password --pwfile password -E UTF8 --no-locale --no-sync"
        assert self._run("initdb", *options.split()).wait() == 0, self._log()
        self.start()
        return self

    def __exit__(self, *_):
        self.stop()
        shutil.rmtree(self._home)

    def url(self):
        return f"postgresql://cuegraph:{self.password}@127.0.0.1:{self.port}/postgres"

    def new_database(self):
        """The URL of an empty schema, which is far quicker to make than a whole database."""
        name = f"test_{next(self._numbers)}"
        with psycopg.connect(self.url(), autocommit=True) as connection:
            connection.execute(f"CREATE SCHEMA {name}")
        return f"{self.url()}?options=-csearch_path%3D{name}"

    def start(self):
        options = f"-D data -h 127.0.0.1 -p {self.port} -F -c unix_socket_directories="
        self._process = self._run("postgres", *options.split())
        while True:
            try:
                return psycopg.connect(self.url()).close()
            except psycopg.OperationalError:
                assert self._process.poll() is None, self._log()
                time.sleep(0.02)

    def stop(self):
        self._process.send_signal(signal.SIGINT)  # a fast shutdown, which drops every client
        self._process.wait()

    def _run(self, program, *arguments):
        with (self._home / "log").open("a") as log:
            command = [self._programs / program, *arguments]
            return subprocess.Popen(
                command, cwd=self._home, user=self._account, stdout=log, stderr=log
            )

    def _log(self):
        return (self._home / "log").read_text()


def _find_programs():
    """Debian keeps the server's programs off the PATH."""
    found = shutil.which("initdb") or max(
        Path("/usr/lib").glob("postgresql/*/bin/initdb"), default=""
    )
    if not found:
        unavailable("PostgreSQL is not installed")
    return Path(found).resolve().parent
