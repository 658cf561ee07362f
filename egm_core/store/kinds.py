"""The one table of the kinds of result. Each area's `summary` module types and describes what its kinds record."""

from typing import Any

from egm_core.clustering import summary as clustering
from egm_core.early import summary as early
from egm_core.effects import summary as effects
from egm_core.labelling import summary as labelling
from egm_core.ledger import summary as ledger
from egm_core.outreach import summary as outreach
from egm_core.personae import summary as personae
from egm_core.prototypes import summary as prototypes
from egm_core.risk import summary as risk
from egm_core.sessions import summary as sessions
from egm_core.store.records import Kind
from egm_core.tables import summary as tables

# Logs and sessions
IMPORT = Kind("import", ledger.describe_import)
LEDGER = Kind(
    "ledger",
    ledger.describe_ledger,
    "This workspace has no transactions yet.",
    command="egm ingest FILE",
    page="upload",
)
SESSIONS = Kind(
    "sessions", sessions.describe_sessions, "There are no sessions yet.", command="egm sessionize", page="sessions"
)
SESSION_IDS = Kind("session_ids", sessions.describe_numbering)
SHAPES = Kind("shapes", sessions.describe_shapes)
CARD_PLAY = Kind("card_play", sessions.describe_card_play)

# The user's own columns
ATTACHMENT = Kind("attachment", tables.describe_attachment)
LOG_COLUMNS = Kind("log_columns", tables.describe_kept)

# Clustering
CLUSTERING = Kind(
    "clustering", clustering.describe_run, "Nothing is clustered yet.", command="egm cluster", page="cluster"
)
STABILITY = Kind("stability", clustering.describe_stability)
SWEEP = Kind("sweep", clustering.describe_sweep)
SCALABILITY = Kind("scalability", clustering.describe_timing)

# Personae
LESSON = Kind("lesson", labelling.describe_lesson)
PERSONAE = Kind(
    "personae",
    personae.describe_version,
    "No personae are published yet.",
    command="egm personae publish",
    page="personae",
)
ASSIGNMENT = Kind(
    "assignment",
    personae.describe_assignment,
    "No personae are published yet.",
    command="egm personae publish",
    page="personae",
)

# Prototypes
PROTOTYPES = Kind(
    "prototypes",
    prototypes.describe_search,
    "There are no prototypes yet.",
    command="egm prototypes",
    page="prototypes",
)

# Early classifiers
CLASSIFIERS = Kind(
    "classifiers", early.describe, "No classifier is trained yet.", command="egm train", page="classifiers"
)

# Risk
RISK_RATINGS = Kind("risk_ratings", risk.describe_ratings)
RISK_LINKS = Kind("risk_links", risk.describe_links)
RISK_MARKERS = Kind("risk_markers", risk.describe_markers)
RISK_MODEL = Kind(
    "risk_model",
    risk.describe_model,
    "There is no risk model yet.",
    command="egm risk train --screens FILE",
    page="risk",
)
RISK_SCORES = Kind("risk_scores", risk.describe_scores)
RISK_VALIDATION = Kind("risk_validation", risk.describe_validation)

# Contacts with players
CONTACTS = Kind("contacts", outreach.describe_contacts)

# Changes at venues or machines
EFFECT = Kind("effect", effects.describe_effect, "No change has been evaluated yet.", page="effects")

KINDS: dict[str, Kind[Any, Any]] = {kind: kind for kind in list(globals().values()) if isinstance(kind, Kind)}
