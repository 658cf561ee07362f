"""The one list of pages, and who may open each."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Place:
    section: str
    label: str
    icon: str
    partners: bool = False


# name of the script in pages/ -> its place in the menu
PAGES = {
    "home": Place("", "Home", "home"),
    "upload": Place("Data", "Upload", "upload_file"),
    "quality": Place("Data", "Data quality", "fact_check"),
    "sessions": Place("Data", "Sessions", "content_cut"),
    "own": Place("Data", "Your data", "table_view"),
    "explore": Place("Data", "Explore", "query_stats"),
    "sql": Place("Data", "SQL", "database"),
    "cluster": Place("Playstyles", "Cluster", "bubble_chart"),
    "labels": Place("Playstyles", "Label sessions", "label"),
    "personae": Place("Playstyles", "Personae", "badge"),
    "prototypes": Place("Playstyles", "Prototypes", "hub"),
    "partners": Place("Playstyles", "Partner view", "groups", partners=True),
    "classifiers": Place("Models", "Classifiers", "model_training"),
    "replay": Place("Models", "Live replay", "play_circle"),
    "risk": Place("Models", "Risk", "health_and_safety"),
    "alerts": Place("Act", "Alerts", "notifications"),
    "contacts": Place("Act", "Contacts", "forum"),
    "effects": Place("Act", "Evaluate a change", "compare_arrows"),
    "study": Place("Upkeep", "Study file", "menu_book"),
    "workspace": Place("Upkeep", "Workspace", "folder_managed"),
}


def script(name: str) -> str:
    return f"pages/{name}.py"
