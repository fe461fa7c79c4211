"""What a model is for. Its class declares that, and its stored files repeat it, so that no code is needed to tell."""

from typing import Literal, TypeAlias

from sarcasm_suite._utils.json_types import JsonObject

Role: TypeAlias = Literal["explainer", "classifier", "target finder"]

# A pipeline has one model of each of these roles, under these names. A classifier's task is the label that it gives.
TASKS_OF_ROLES: dict[Role, str] = {"explainer": "moses", "target finder": "msti"}

# Release 0.1.0 stored only the family. A user's own family wrote explanations by default.
_ROLES_OF_FAMILIES: dict[str, Role] = {"moses": "explainer", "affect": "classifier", "msti": "target finder"}


def stored_role(names: JsonObject) -> Role:
    """Return the role in a model's manifest or a run's record."""
    return names.get("role") or _ROLES_OF_FAMILIES.get(names["kind"], "explainer")


def can_serve(role: Role, wanted: Role) -> bool:
    """Return whether a model can be used as ``wanted``. The targets of a post count as an explanation of it."""
    return role == wanted or (role, wanted) == ("target finder", "explainer")
