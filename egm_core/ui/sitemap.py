"""The one list of pages, and who may open each."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Place:
    section: str
    label: str
    icon: str
    partners: bool = False


# name of the script in pages/ -> its place in the menu, whose sections say what people come to do
PAGES = {
    "home": Place("", "Home", "home"),
    "upload": Place("Load logs", "Upload", "upload_file"),
    "quality": Place("Load logs", "Data quality", "fact_check"),
    "sessions": Place("Load logs", "Sessions", "content_cut"),
    "own": Place("Load logs", "Your data", "table_view"),
    "explore": Place("Ask a question", "Explore", "query_stats"),
    "sql": Place("Ask a question", "SQL", "database"),
    "effects": Place("Ask a question", "Evaluate a change", "compare_arrows"),
    "cluster": Place("Find personae", "Cluster", "bubble_chart"),
    "labels": Place("Find personae", "Label sessions", "label"),
    "personae": Place("Find personae", "Personae", "badge"),
    "prototypes": Place("Find personae", "Prototypes", "hub"),
    "classifiers": Place("Recognise early", "Classifiers", "model_training"),
    "replay": Place("Recognise early", "Live replay", "play_circle"),
    "risk": Place("Reduce harm", "Risk", "health_and_safety"),
    "alerts": Place("Reduce harm", "Alerts", "notifications"),
    "contacts": Place("Reduce harm", "Contacts", "forum"),
    "partners": Place("Share and keep", "Partner view", "groups", partners=True),
    "study": Place("Share and keep", "Study file", "menu_book"),
    "workspace": Place("Share and keep", "Workspace", "folder_managed"),
}


def script(name: str) -> str:
    return f"pages/{name}.py"
