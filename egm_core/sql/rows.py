"""Where each table's rows come from."""

from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from functools import cached_property

import numpy as np
import pyarrow as pa

from egm_core.results.attached import own_columns, with_own
from egm_core.results.formulas import formulas_of
from egm_core.results.freshness import notice
from egm_core.results.ledger import import_counts, imports_of
from egm_core.results.official import official_sessions
from egm_core.results.personae import labels_of, personae_are_of_people, why_unlabelled
from egm_core.results.sessions import (
    DESCRIBING,
    Sessions,
    by_id,
    card_play,
    read_sessions,
    session_pieces,
    transactions,
)
from egm_core.sessions.features import FEATURES
from egm_core.store import kinds
from egm_core.store.query import borrowed
from egm_core.store.records import AnyResult, to_json
from egm_core.store.workspace import Workspace

_PLAYERS = """
    WITH by_persona AS (
        SELECT player_id, persona, count(*) AS sessions, max(start) AS latest
        FROM voting WHERE persona IS NOT NULL GROUP BY ALL
    ), usual AS (
        SELECT player_id, first(persona ORDER BY sessions DESC, latest DESC, persona) AS persona
        FROM by_persona GROUP BY ALL
    ), totals AS (
        SELECT player_id, min(start) AS first_seen, max("end") AS last_seen, count(session_id) AS sessions,
               count(DISTINCT timezone($zone, start)::DATE) AS days, sum(bets)::BIGINT AS bets,
               round(sum(COLUMNS(['wagered', 'won', 'net_loss'])), 2) AS "\\0"
        FROM play GROUP BY ALL
    )
    SELECT * FROM totals LEFT JOIN usual USING (player_id) ORDER BY player_id
    """


class Rows:
    """A workspace's official work or, given a trial set of `sessions`, the same with those in place of the official."""

    def __init__(self, workspace: Workspace, sessions: Sessions | int | None = None) -> None:
        self.workspace, self.time_zone = workspace, workspace.time_zone
        self.own, self.formulas = own_columns(workspace), formulas_of(workspace)
        if sessions is None:
            self.sessions, self.ledger = official_sessions(workspace), workspace.latest(kinds.LEDGER)
        else:
            self.sessions = workspace.get(kinds.SESSIONS, sessions)
            self.ledger = self.sessions.source(kinds.LEDGER)

    def of(self, table: str, columns: Sequence[str]) -> Iterator[pa.Table]:
        """A table's rows in pieces, with at least those of these columns that can be known."""
        for piece in getattr(self, f"_{table}")(columns):
            if "simulated" not in piece.column_names:
                piece = piece.append_column("simulated", pa.repeat(self._sources[table][0].simulated, len(piece)))
            yield piece

    @property
    def has_personae(self) -> bool:
        return bool(self.workspace.latest(kinds.CLUSTERING))

    def origins(self, named: Collection[str]) -> frozenset[str]:
        """What the tables among these names rest on."""
        return frozenset[str]().union(*(result.origins for name in named for result in self._sources.get(name, ())))

    def notes(self, named: Collection[str]) -> list[str]:
        """What a reader of these tables should know."""
        if not {"sessions", "players", "personae", "session_id"}.intersection(named) or self.ledger is None:
            return []
        if self.sessions is None:
            return ["There are no sessions yet."]
        behind = notice(self.workspace, self.sessions)
        notes = [behind.text] if behind else []
        if "transactions" in named and self.ledger not in self.sessions.parents:
            notes.append("Until then, no transaction has a session_id.")
        if {"persona", "personae", "cluster"}.intersection(named):
            notes += filter(None, [why_unlabelled(self.workspace, self.sessions)])
        return notes

    @cached_property
    def _sources(self) -> dict[str, list[AnyResult]]:
        """The results that each table shows, beginning with the one that its rows are of."""
        published = self.workspace.latest(kinds.PERSONAE)
        found: dict[str, Iterable[AnyResult | None]] = {
            "sessions": [self.sessions, published],
            "players": [self.sessions, published],
            "personae": [published, self.sessions],
            "transactions": [self.ledger],
            "imports": imports_of(self.ledger),
            "runs": self.workspace.results(),
        }
        return {table: list(filter(None, results)) for table, results in found.items()}

    @cached_property
    def _labels(self) -> Callable[[pa.Table], pa.Table]:
        """What gives rows that have a `session_id` its `cluster` and `persona`."""
        assert self.sessions is not None
        labelled = labels_of(self.workspace, self.sessions)
        codes, named = labelled.coded()
        code_of = by_id(labelled.clusters["session_id"], codes, -1)
        clusters = pa.array(named["cluster"], pa.int64())
        personae = pa.array(named["persona"].tolist(), pa.string(), from_pandas=True)

        def labelled_rows(rows: pa.Table) -> pa.Table:
            found = code_of(rows["session_id"].fill_null(0))
            places = pa.array(found, mask=found < 0)
            return rows.append_column("cluster", clusters.take(places)).append_column("persona", personae.take(places))

        return labelled_rows

    def _sessions(self, columns: Sequence[str]) -> Iterator[pa.Table]:
        if self.sessions is None:
            return
        own, done = [self.own[name] for name in columns if name in self.own], 0
        if own:  # for all at once, since each look-up goes through the whole of the user's table
            keys = read_sessions(self.sessions, [name for one in own for name in one.needs], weak=True)
            attached = with_own(self.workspace, keys, own).select([one.name for one in own])
            del keys
        stored = [name for name in columns if name in DESCRIBING or name in FEATURES]
        for piece in session_pieces(self.sessions, stored, weak=True):
            for one in own:
                piece = piece.append_column(one.name, attached[one.name][done : done + len(piece)])
            done += len(piece)
            yield self._labels(piece) if "persona" in columns or "cluster" in columns else piece

    def _transactions(self, columns: Sequence[str]) -> Iterator[pa.Table]:
        if self.ledger is not None and self.ledger.summary["transactions"]:
            yield from transactions(self.ledger, self.sessions, self.time_zone)

    def _personae(self, columns: Sequence[str]) -> Iterator[pa.Table]:
        if self.sessions is None or not (labelled := labels_of(self.workspace, self.sessions)).personae:
            return
        published, (labels, named) = labelled.published, labelled.coded()
        sizes = named.assign(size=np.bincount(labels)).groupby("persona")["size"].sum()
        yield pa.Table.from_pylist(
            [
                {
                    "persona": persona.name,
                    "description": persona.description,
                    "playstyle": persona.playstyle,
                    "clusters": " ".join(map(str, persona.clusters)),
                    "colour": persona.colour,
                    "published_version": published and published.summary["version"],
                    "sessions": int(sizes.get(persona.name, 0)),
                    "share": sizes.get(persona.name, 0) / len(labels) if len(labels) else None,
                }
                for persona in labelled.personae
            ]
        )

    def _players(self, columns: Sequence[str]) -> Iterator[pa.Table]:
        if self.sessions is None or "players" not in self.sessions.summary["traits"]:
            return
        wanted = ["session_id", "player_id", "start", "end", "bets", "wagered", "won", "net_loss"]
        with borrowed() as connection:
            play = pa.concat_tables(piece.select(wanted) for piece in card_play(self.sessions))
            # A persona of people is that of the session's main card, and says nothing of another that was in it.
            people = personae_are_of_people(self.workspace)
            voting = read_sessions(self.sessions, ["player_id", "start"]) if people else play
            connection.register("voting", self._labels(voting))
            connection.register("play", play)
            players = connection.sql(_PLAYERS, params={"zone": self.time_zone}).to_arrow_table()
        yield with_own(self.workspace, players, [one for one in self.own.values() if one.of == "players"])

    def _imports(self, columns: Sequence[str]) -> Iterator[pa.Table]:
        if self.ledger is not None and (imports := imports_of(self.ledger)):
            yield pa.Table.from_pylist(
                [
                    {
                        **counts,
                        "import_id": one.id,
                        "imported": one.created,
                        "author": one.author,
                        "first_time": counts["first"],
                        "last_time": counts["last"],
                        "simulated": one.simulated,
                    }
                    for one, counts in zip(imports, import_counts(self.ledger, "UTC"), strict=True)
                ]
            )

    def _runs(self, columns: Sequence[str]) -> Iterator[pa.Table]:
        if not self._sources["runs"]:
            return
        shown = {*self._sources["sessions"], *self._sources["transactions"]}
        official = shown.union(*(result.ancestors() for result in shown))
        yield pa.Table.from_pylist(
            [
                {
                    "run_id": result.id,
                    "kind": str(result.kind),
                    "description": result.description,
                    "created": result.created,
                    "author": result.author,
                    "official": result in official,
                    "inputs": " ".join(map(str, result.inputs)),
                    "params": to_json(result.params),
                    "summary": to_json(result.summary),
                    "simulated": result.simulated,
                }
                for result in self._sources["runs"]
            ]
        )
