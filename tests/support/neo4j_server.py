"""A real Neo4j for tests and benchmarks. It is GPL, so it is fetched here and never shipped."""

import os
import shutil
import socket
import subprocess
import tempfile
from contextlib import contextmanager
from pathlib import Path

from cuegraph.knowledge import Neo4jSettings

VERSION = os.environ.get("NEO4J_VERSION", "2026.08.1")  # the oldest that is supported is 5.26.30
# Other libraries' writers need it, and Maven has it only for 5.26.
_APOC = "org.neo4j.procedure:apoc-core:5.26.0:jar:core"
# The neo4j.conf that comes with a newer server sets this. An embedded one would keep Cypher 5.
_CONF = "" if VERSION.startswith("5.") else "db.query.default_language=CYPHER_25\n"

_POM = f"""<project>
  <modelVersion>4.0.0</modelVersion>
  <groupId>cuegraph</groupId><artifactId>neo4j-for-tests</artifactId><version>1</version>
  <dependencies>
    <dependency>
      <groupId>org.neo4j</groupId><artifactId>neo4j</artifactId><version>{VERSION}</version>
    </dependency>
    <dependency>
      <groupId>org.neo4j</groupId><artifactId>neo4j-bolt</artifactId><version>{VERSION}</version>
    </dependency>
  </dependencies>
</project>"""


class Neo4jUnavailableError(Exception):
    pass


@contextmanager
def neo4j_server(*java_options, apoc=False):
    """Start an empty server on loopback, and yield its settings."""
    if not shutil.which("java"):
        raise Neo4jUnavailableError("Neo4j needs a JDK, 25 or later; or set NEO4J_URI")
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        port = probe.getsockname()[1]
    source = Path(__file__).with_name("Neo4jServer.java")
    jars = [f"{_fetch('neo4j', 'dependency:copy-dependencies')}/*", "plugins/*"]
    java = ["java", *java_options, "-cp", os.pathsep.join(jars), source]
    with (
        _home(apoc) as home,
        subprocess.Popen(
            [*java, home, str(port)],
            cwd=home,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
        ) as server,
    ):
        try:
            log = []
            for line in server.stdout:
                if line.strip() == "ready":
                    break
                log.append(line)
            else:
                raise Neo4jUnavailableError(f"Neo4j did not start: {''.join(log)[:2000]}")
            yield Neo4jSettings(uri=f"bolt://127.0.0.1:{port}")
        finally:
            server.kill()


@contextmanager
def _home(apoc):
    with tempfile.TemporaryDirectory() as home:
        Path(home, "neo4j.conf").write_text(_CONF)
        if apoc:
            shutil.copytree(
                _fetch("apoc", "dependency:copy", f"-Dartifact={_APOC}"), Path(home, "plugins")
            )
        yield home


def _fetch(name, *goal):
    """The folder of jars that a Maven goal copies, cached for later runs."""
    cache = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "cuegraph"
    libraries = cache / f"{name}-{VERSION}"
    if libraries.exists():
        return libraries
    if not shutil.which("mvn"):
        raise Neo4jUnavailableError("fetching Neo4j needs Maven (mvn); or set NEO4J_URI")
    cache.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=cache) as work:
        Path(work, "pom.xml").write_text(_POM)
        command = ["mvn", "-B", "-q", *goal, "-DoutputDirectory=lib"]
        fetch = subprocess.run(command, cwd=work, capture_output=True, text=True)
        if fetch.returncode:
            raise Neo4jUnavailableError(f"Maven could not fetch Neo4j: {fetch.stdout[:2000]}")
        if not libraries.exists():
            Path(work, "lib").rename(libraries)
    return libraries
