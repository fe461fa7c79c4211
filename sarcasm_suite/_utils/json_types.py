"""The type of what JSON and YAML files hold."""

from typing import Any, TypeAlias

JsonObject: TypeAlias = dict[str, Any]  # a config, a manifest or a run's record, whose keys vary
