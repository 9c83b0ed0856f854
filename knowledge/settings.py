"""Where a Neo4j server is."""

import os
from typing import Self

from pydantic import BaseModel, ConfigDict, SecretStr


class Neo4jSettings(BaseModel):
    """A Neo4j server, 5.26 or later. Without a `password`, no credentials are sent."""

    model_config = ConfigDict(frozen=True, extra="forbid", hide_input_in_errors=True)

    uri: str
    username: str = "neo4j"
    password: SecretStr | None = None
    database: str | None = None

    @classmethod
    def from_environment(cls) -> Self | None:
        """From `NEO4J_URI`, `NEO4J_USERNAME`, `NEO4J_PASSWORD` and `NEO4J_DATABASE`, if set."""
        given = {name: os.environ.get(f"NEO4J_{name.upper()}") for name in cls.model_fields}
        given["username"] = given["username"] or os.environ.get("NEO4J_USER")
        values = {name: value for name, value in given.items() if value}
        return cls.model_validate(values) if "uri" in values else None
