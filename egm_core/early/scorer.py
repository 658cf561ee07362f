"""A stored model: plain arrays and JSON, from which a session's rows give calibrated probabilities."""

import json
from collections.abc import Iterable, Sequence
from dataclasses import asdict, dataclass
from pathlib import Path

import numpy as np
import pandas as pd

from egm_core.checksums import DamageError, Files
from egm_core.early.calibration import probabilities
from egm_core.early.deciding import NOT_YET, DecisionRule
from egm_core.early.models import MODELS, NETWORK_WEIGHT, THESIS_SERIES
from egm_core.early.prefixes import Layout, pad
from egm_core.early.series import CLOCK, SERIES, Weights, network_scores, series_of
from egm_core.early.tabular import feature_table
from egm_core.errors import UserError
from egm_core.sessions.features import NEEDS

FORMAT = 2
SERIES_KEY = "series"
_SERIES_OF_FORMAT_1 = {
    "mclstm": [CLOCK, *THESIS_SERIES],
    "mclstm-plus": [CLOCK, *THESIS_SERIES, "Event type", "Win", "Running summaries"],
}
CHUNK = 256


@dataclass(frozen=True)
class Recogniser:
    model: str
    layout: Layout
    checks: list[int]  # the transaction counts at which a session is looked at
    rule: DecisionRule
    recipe: str  # the command that trains it again
    columns: dict[str, list[str]]  # its inputs: a classic model's by check, and a network's under SERIES_KEY
    arrays: Weights  # `calibration` by check; a network's weights; a classic model's as `CHECK/NAME`

    @property
    def network(self) -> bool:
        """Whether it has a network. A blend has that and a classic model."""
        return SERIES_KEY in self.columns

    @property
    def classic(self) -> bool:
        return str(self.checks[0]) in self.columns

    @property
    def counts(self) -> list[int]:
        """The counts at which it can answer: a network at any, a classic model or a blend at its checks."""
        return self.checks if self.classic else list(range(1, self.checks[-1] + 1))

    def probabilities(self, rows: pd.DataFrame, counts: Sequence[int]) -> np.ndarray:
        """By session, count and persona, each from the first so many `rows` alone; NaN past a session's rows."""
        records = pad(rows, max(counts), self.layout.games)
        calibrations = self.arrays["calibration"]
        found = np.full((len(records), len(counts), calibrations.shape[1] - 1), np.nan)
        if len(records) == 0:
            return found
        network = self._network_scores(records, counts) if self.network else np.zeros(found.shape)
        for position, count in enumerate(counts):
            reached = records["length"] >= count
            if reached.any():
                scores = network[reached, position]
                if self.classic:
                    weight = self.arrays.get(f"{count}/{NETWORK_WEIGHT}", 0)
                    scores = weight * scores + (1 - weight) * self._classic_scores(rows, count, reached)
                nearest = np.abs(np.array(self.checks) - count).argmin()
                found[reached, position] = probabilities(scores, calibrations[nearest])
        return found

    def require(self, traits: Iterable[str]) -> None:
        """Refuse a log that cannot give the model's inputs, or whose sessions follow the other rule."""
        has, trained = set(traits), set(self.layout.traits)
        if "cash" in has - trained:
            raise UserError("This log has cash rows and the model's log had none, so their sessions are not alike.")
        for trait in ("cash", "credit", "games", "wins"):
            if trait in trained - has:
                raise UserError(f"This log has no {NEEDS[trait]}, which the model was trained with.")

    def decisions(self, rows: pd.DataFrame) -> pd.DataFrame:
        """For each session in `rows`, by id: what live scoring would have said. Personae are numbers, or NOT_YET."""
        paths, checks = self.probabilities(rows, self.checks), np.array(self.checks)
        reached = ~np.isnan(paths[:, :, 0])
        paths, session = np.nan_to_num(paths), np.arange(len(paths))
        answers = self.rule.answers(paths, reached)
        news = np.diff(answers, axis=1, prepend=NOT_YET) != 0
        first, latest, seen = news.argmax(1), (news * np.arange(len(checks))).argmax(1), reached.sum(1) - 1
        decided, checked = news.any(1), reached.any(1)
        columns = {
            "persona": answers[:, -1],
            "decided_after": np.where(decided, checks[latest], np.nan),
            "probability": np.where(decided, paths[session, latest].max(1), np.nan),
            "first_persona": answers[session, first],
            "first_decided_after": np.where(decided, checks[first], np.nan),
            "likeliest_persona": np.where(checked, paths[session, seen].argmax(1), NOT_YET),
            "likeliest_probability": np.where(checked, paths[session, seen].max(1), np.nan),
        }
        return pd.DataFrame(columns, pd.Index(rows["session_id"].unique(), name="session_id"))

    def _network_scores(self, records: np.ndarray, counts: Sequence[int]) -> np.ndarray:
        # In single precision an answer would depend on the size of its batch, and live could differ from batch.
        chunks = np.split(records, range(CHUNK, len(records), CHUNK))
        shown = ((series_of(chunk, self.columns[SERIES_KEY], self.layout.traits), chunk) for chunk in chunks)
        return np.concatenate([network_scores(self.arrays, *inputs, counts, np.float64) for inputs in shown])

    def _classic_scores(self, rows: pd.DataFrame, count: int, reached: np.ndarray) -> np.ndarray:
        table, columns = feature_table(rows, count, self.layout), self.columns[str(count)]
        if lacking := [name for name in columns if name not in table]:
            raise _unusable(f"This release has no input {lacking[0]}.", self.recipe)
        prefix = f"{count}/"
        arrays = {name.removeprefix(prefix): values for name, values in self.arrays.items() if name.startswith(prefix)}
        estimator = (MODELS[self.model].members or (self.model,))[0]
        return MODELS[estimator].build().scores(arrays, table[columns].to_numpy()[reached])

    def save(self, folder: Path) -> None:
        described = {"format": FORMAT, "model": self.model, "checks": self.checks, "columns": self.columns}
        described |= {"layout": asdict(self.layout), "rule": asdict(self.rule)}
        (folder / f"{self.model}.json").write_text(json.dumps(described), encoding="utf-8")
        np.savez(folder / f"{self.model}.npz", allow_pickle=False, **self.arrays)

    @classmethod
    def load(cls, files: Files, model: str, recipe: str) -> "Recogniser":
        try:
            stored = json.loads(files[f"{model}.json"].read_text(encoding="utf-8"))
            with np.load(files[f"{model}.npz"]) as file:
                arrays = dict(file)
        except DamageError as error:
            raise _unusable(error.cause, recipe) from None
        if stored["format"] > FORMAT:
            raise _unusable("A newer release wrote it.", recipe)
        columns = stored["columns"] or {SERIES_KEY: _SERIES_OF_FORMAT_1[model]}
        if model not in MODELS or not set(columns.get(SERIES_KEY, ())) <= set(SERIES):
            raise _unusable(f"This release lacks {model}, or one of its series.", recipe)
        layout, rule = Layout(**stored["layout"]), DecisionRule(**stored["rule"])
        return cls(model, layout, stored["checks"], rule, recipe, columns, arrays)


def _unusable(cause: str, recipe: str) -> UserError:
    return UserError(
        f"The stored model no longer loads. {cause}", "Train it again.", command=recipe, page="classifiers"
    )
