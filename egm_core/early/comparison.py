"""Train the chosen models on one dataset, recommend one, and report on all."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass, field
from typing import Any

import numpy as np

from egm_core.early import deciding, reliance
from egm_core.early.calibration import calibration_error
from egm_core.early.dataset import FEWEST_SCORED, Dataset
from egm_core.early.evaluation import Examiner, enough_transactions
from egm_core.early.fitting import TREES, TREES_BESIDE_A_NETWORK, Fit, fit_classic
from egm_core.early.models import BASELINE, CLASSIC, EQUAL, NETWORKS, SUFFIXES, label, reference_count
from egm_core.early.scorer import Recogniser
from egm_core.early.split import MORE_TRAINING, TEST, TRAINING, VALIDATION
from egm_core.progress import Progress, within

CLASSIC_CHECKS = (5, 10, 15, 20, 30, 40, 60, 80)
NETWORK_CHECK_EVERY = 5
UNTUNED_RULE = deciding.DecisionRule(0.8, 2)  # where too few validation sessions reach a check
_EFFORT = {"knn": 2, "tree": 1, "forest": 8, "perceptron": 1}  # for the progress bar; a network is 30


def checks_of(model: str, counts: Sequence[int]) -> list[int]:
    """When a session in play is looked at. A classic model needs a fit for each, so it has fewer."""
    usual = CLASSIC_CHECKS if model in CLASSIC else range(NETWORK_CHECK_EVERY, max(counts), NETWORK_CHECK_EVERY)
    return sorted({*counts, *(check for check in usual if check < max(counts))})


@dataclass
class Comparison:
    data: Dataset
    counts: list[int]
    seed: int
    fits: dict[str, dict[int, Fit]] = field(default_factory=dict)
    losses: dict[str, list[dict[str, float]]] = field(default_factory=dict)

    def train(self, models: Sequence[str], epochs: float | None, progress: Progress) -> None:
        networks = [model for model in models if model in NETWORKS]
        unequal = "forest" in models and len(self.data.labels[MORE_TRAINING]) > 0
        names = [*models, *(model + EQUAL for model in networks if unequal)]
        edges = np.cumsum([0, *(_EFFORT.get(name, 30) for name in names), 4])
        for position, name in enumerate(names):
            part = within(progress, *(edges[position : position + 2] / edges[-1]))
            if name in CLASSIC:
                self._train_classic(name, TREES_BESIDE_A_NETWORK if networks else TREES, part)
            else:
                self._train_network(name, epochs, part)
        if self.recommended in CLASSIC:
            progress(edges[-2] / edges[-1], "Preparing the recommended model for live scoring")
            self._fill_checks(self.recommended)

    @property
    def recommended(self) -> str:
        """The best model on the validation sessions, over all counts."""
        names = [name for name in self.fits if not name.endswith(EQUAL)]
        return max(
            names, key=lambda name: np.mean([self.fits[name][count].adjustment.validation_f1 for count in self.counts])
        )

    def report(self, recipe: str) -> tuple[dict[str, Any], dict[str, Any], list[Recogniser]]:
        """The summary, the larger details, and the models worth storing: the recommended one and the networks."""
        examiner, reference = Examiner(self.data, self.seed), reference_count(self.counts)
        results, baseline = [], []
        details: dict[str, Any] = {"confusion": {}, "reliance": {}, "losses": self.losses, "deciding": {}}
        for count in self.counts:
            figures, _ = examiner.figures(examiner.majority(count), count)
            baseline.append({"model": BASELINE, "transactions": count} | figures)
        for name, fits in self.fits.items():
            details["confusion"][name] = {}
            for count in self.counts:
                fit = fits[count]
                figures, details["confusion"][name][count] = examiner.figures(
                    dict.fromkeys(SUFFIXES, fit.answers[TEST]), count
                )
                results.append(
                    {"model": name, "transactions": count, **figures, **asdict(fit.cost), "settings": fit.settings}
                )
            if name in CLASSIC:
                details["reliance"][name] = reliance.explain(self.data, name, reference, fits[reference])
            elif name in NETWORKS:
                effects = reliance.series_effects(self.data, name, reference, fits[reference], self.seed)
                details["reliance"][name] = {"series": effects}
        scorers = []
        for name in dict.fromkeys([self.recommended, *(name for name in self.fits if name in NETWORKS)]):
            rule, details["deciding"][name] = self._deciding(name, reference)
            scorers.append(self._scorer(name, rule, recipe))
        summary = {
            "results": results,
            "baseline": baseline,
            "recommended": self.recommended,
            "stored": [scorer.model for scorer in scorers],
            "enough": enough_transactions(self.data, self.fits[self.recommended], self.counts),
            "against_forest": [
                {"model": name, "transactions": reference}
                | examiner.lead(fits[reference], self.fits["forest"][reference], reference)
                for name, fits in self.fits.items()
                if name not in CLASSIC and "forest" in self.fits
            ],
        }
        return summary, details, scorers

    def _train_classic(self, model: str, trees: int, progress: Progress) -> None:
        self.fits[model] = {}
        for done, count in enumerate(self.counts):
            progress(done / len(self.counts), f"Training {label(model)}")
            self.fits[model][count] = fit_classic(self.data, model, count, self.seed, trees)

    def _train_network(self, name: str, epochs: float | None, progress: Progress) -> None:
        progress(0, "Starting TensorFlow")
        from egm_core.early.network_fitting import fit_network

        parts = [TRAINING] if name.endswith(EQUAL) else [TRAINING, MORE_TRAINING]
        self.fits[name], self.losses[name] = fit_network(
            self.data, name, parts, checks_of(name, self.counts), epochs, self.seed, progress
        )

    def _fill_checks(self, model: str) -> None:
        fits = self.fits[model]
        for check in set(checks_of(model, self.counts)) - set(self.counts):
            tuned = fits[next(count for count in self.counts if count > check)].settings
            fits[check] = fit_classic(self.data, model, check, self.seed, settings=tuned)

    def _deciding(self, name: str, reference: int) -> tuple[deciding.DecisionRule, dict[str, Any]]:
        checks = checks_of(name, self.counts)

        def curves(part: int, longer_than: int) -> dict[str, Any] | None:
            among = self.data.in_play(part, longer_than)
            if among.sum() < FEWEST_SCORED:
                return None
            paths = np.stack([self.fits[name][check].probabilities[part][among] for check in checks], axis=1)
            labels = self.data.labels[part][among]
            lengths = self.data.lengths(part)[among]
            reached = lengths[:, None] >= checks
            error = calibration_error(paths[reached], np.repeat(labels, reached.sum(1)))
            found = deciding.trade_off(paths, checks, lengths, labels)
            return {**found, "sessions": len(labels), "calibration_error": error}

        validation = curves(VALIDATION, checks[0] - 1)
        rule = deciding.choose(validation, reference) if validation else UNTUNED_RULE
        return rule, {"rule": asdict(rule), "all": curves(TEST, checks[0] - 1), "in_play": curves(TEST, reference)}

    def _scorer(self, name: str, rule: deciding.DecisionRule, recipe: str) -> Recogniser:
        checks, fits = checks_of(name, self.counts), self.fits[name]
        if name in CLASSIC:
            arrays = {f"{check}/{key}": values for check in checks for key, values in fits[check].arrays.items()}
            columns = {str(check): self.data.columns[check] for check in checks}
        else:
            arrays, columns = dict(fits[checks[0]].arrays), {}
        arrays["calibration"] = np.array([fits[check].adjustment.calibration for check in checks])
        return Recogniser(name, self.data.layout, checks, rule, recipe, columns, arrays)
