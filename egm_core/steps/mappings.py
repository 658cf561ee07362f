"""The mappings that a workspace remembers, one for each header."""

from egm_core.logs.mapping import Mapping
from egm_core.store.workspace import Workspace

TOPIC = "mapping"


def saved_mappings(workspace: Workspace) -> dict[str, Mapping]:
    """The latest mapping for each `logs.mapping.header_key`."""
    return {entry.payload["header"]: Mapping.from_json(entry.payload["mapping"]) for entry in workspace.journal(TOPIC)}


def save_mappings(workspace: Workspace, mappings: dict[str, Mapping]) -> None:
    saved = saved_mappings(workspace)
    for key, mapping in mappings.items():
        if mapping != saved.get(key, Mapping()):
            workspace.record(TOPIC, "save", {"header": key, "mapping": mapping.to_json()})
