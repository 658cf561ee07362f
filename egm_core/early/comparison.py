"""Train the chosen models on one dataset, recommend one, and report on all."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass, field

import numpy as np

from egm_core.early import deciding, reliance
from egm_core.early.dataset import FEWEST_SCORED, Dataset
from egm_core.early.evaluation import Examiner, enough_transactions, row_of
from egm_core.early.fitting import TREES, TREES_BESIDE_A_NETWORK, Fit, fit_blend, fit_classic
from egm_core.early.models import BASELINE, EQUAL, RIVAL, SCOPES, label, model_of, reference_count
from egm_core.early.scorer import SERIES_KEY, Recogniser
from egm_core.early.split import MORE_TRAINING, TEST, TRAINING, VALIDATION
from egm_core.early.summary import Curves, Deciding, Details, Summary
from egm_core.progress import Progress, within

CLASSIC_CHECKS = (5, 10, 15, 20, 30, 40, 60, 80)
NETWORK_CHECK_EVERY = 5
UNTUNED_RULE = deciding.DecisionRule(0.8, 2)  # where too few validation sessions reach a check


def checks_of(model: str, counts: Sequence[int]) -> list[int]:
    """When a session in play is looked at. A classic model needs a fit for each, so it and a blend have fewer."""
    usual = range(NETWORK_CHECK_EVERY, max(counts), NETWORK_CHECK_EVERY) if model_of(model).network else CLASSIC_CHECKS
    return sorted({*counts, *(check for check in usual if check < max(counts))})


@dataclass
class Comparison:
    data: Dataset
    counts: list[int]
    seed: int
    fits: dict[str, dict[int, Fit]] = field(default_factory=dict)
    losses: dict[str, list[dict[str, float]]] = field(default_factory=dict)

    def train(self, models: Sequence[str], epochs: float | None, progress: Progress) -> None:
        networks = [model for model in models if model_of(model).network]
        unequal = RIVAL in models and len(self.data.labels[MORE_TRAINING]) > 0
        names = [*models, *(model + EQUAL for model in networks if unequal)]
        edges = np.cumsum([0, *(model_of(name).effort for name in names), 4])
        for position, name in enumerate(names):
            part = within(progress, *(edges[position : position + 2] / edges[-1]))
            if model_of(name).classic:
                self._train_classic(name, TREES_BESIDE_A_NETWORK if networks else TREES, part)
            elif model_of(name).network:
                self._train_network(name, epochs, part)
            else:
                self._train_blend(name, part)
        if model_of(self.recommended).classic:
            progress(edges[-2] / edges[-1], "Preparing the recommended model for live scoring")
            self._fill_checks(self.recommended)

    @property
    def recommended(self) -> str:
        """The best model on the validation sessions, over all counts."""
        names = [name for name in self.fits if not name.endswith(EQUAL)]
        return max(
            names, key=lambda name: np.mean([self.fits[name][count].adjustment.validation_f1 for count in self.counts])
        )

    def report(self, summary: Summary) -> tuple[Details, list[Recogniser]]:
        """Fill in the summary. Returns the details, and the models to store: the recommended one and the slow ones."""
        examiner, reference = Examiner(self.data, self.seed), reference_count(self.counts)
        details = Details(confusion={name: {} for name in self.fits}, reliance={}, losses=self.losses, deciding={})
        for count in self.counts:
            summary["baseline"].append(row_of(BASELINE, count, examiner.figures(examiner.majority(count), count)[0]))
        for name, fits in self.fits.items():
            for count in self.counts:
                fit = fits[count]
                answers = dict.fromkeys(SCOPES, fit.answers[TEST])
                figures, details["confusion"][name][str(count)] = examiner.figures(answers, count)
                summary["results"].append(row_of(name, count, figures, **asdict(fit.cost), settings=fit.settings))
            if not name.endswith(EQUAL):
                details["reliance"][name] = reliance.explain(self.data, name, reference, fits[reference], self.seed)
        slow = [name for name in self.fits if not model_of(name).classic]
        stored = [name for name in dict.fromkeys([self.recommended, *slow]) if not name.endswith(EQUAL)]
        details["deciding"] = {name: self._deciding(name, reference) for name in stored}
        summary["recommended"], summary["stored"] = self.recommended, stored
        summary["enough"] = enough_transactions(self.data, self.fits[self.recommended], self.counts)
        summary["against_forest"] = [
            examiner.lead(name, self.fits[name][reference], self.fits[RIVAL][reference], reference)
            for name in slow
            if RIVAL in self.fits
        ]
        summary["scarce"] = examiner.scarce(self.fits[self.recommended][reference], reference)
        summary["scarce_counts"] = examiner.scarce_counts(self.counts)
        return details, [self._scorer(name, details["deciding"][name], summary["recipe"]) for name in stored]

    def _train_classic(self, model: str, trees: int, progress: Progress) -> None:
        fits = self.fits[model] = {}
        for done, count in enumerate(self.counts):
            progress(done / len(self.counts), f"Training {label(model)}")
            fits[count] = fits.get(self.data.same_as[count]) or fit_classic(self.data, model, count, self.seed, trees)

    def _train_network(self, name: str, epochs: float | None, progress: Progress) -> None:
        progress(0, "Starting TensorFlow")
        from egm_core.early.network import fit_network

        parts = [TRAINING] if name.endswith(EQUAL) else [TRAINING, MORE_TRAINING]
        self.fits[name], self.losses[name] = fit_network(
            self.data, name, parts, checks_of(name, self.counts), epochs, self.seed, progress
        )

    def _train_blend(self, name: str, progress: Progress) -> None:
        progress(0, "Blending the models")
        classic, network = model_of(name).members
        self._fill_checks(classic)
        self.fits[name] = {
            check: fit_blend(self.data, check, self.fits[classic][check], self.fits[network][check])
            for check in checks_of(name, self.counts)
        }

    def _fill_checks(self, model: str) -> None:
        fits = self.fits[model]
        for check in sorted(set(checks_of(model, self.counts)) - set(fits)):
            tuned = fits[next(count for count in self.counts if count > check)].settings
            same = fits.get(self.data.same_as[check])
            fits[check] = same or fit_classic(self.data, model, check, self.seed, settings=tuned)

    def _deciding(self, name: str, reference: int) -> Deciding:
        checks = checks_of(name, self.counts)

        def curves(part: int, longer_than: int) -> Curves | None:
            among = self.data.in_play(part, longer_than)
            if among.sum() < FEWEST_SCORED:
                return None
            paths = np.stack([self.fits[name][check].probabilities(part)[among] for check in checks], axis=1)
            return deciding.trade_off(paths, checks, self.data.lengths(part)[among], self.data.labels[part][among])

        validation = curves(VALIDATION, checks[0] - 1)
        rule = deciding.choose(validation, reference) if validation else UNTUNED_RULE
        return Deciding(rule=asdict(rule), all=curves(TEST, checks[0] - 1), in_play=curves(TEST, reference))

    def _scorer(self, name: str, found: Deciding, recipe: str) -> Recogniser:
        model, checks, fits = model_of(name), checks_of(name, self.counts), self.fits[name]
        arrays, columns = {}, {}
        if not model.network:
            arrays = {f"{check}/{key}": values for check in checks for key, values in fits[check].arrays.items()}
            columns = {str(check): self.data.columns[check] for check in checks}
        if not model.classic:
            network = model.members[1] if model.members else name
            arrays |= self.fits[network][checks[0]].arrays
            columns[SERIES_KEY] = list(model_of(network).series)
        arrays["calibration"] = np.array([fits[check].adjustment.calibration for check in checks])
        return Recogniser(
            name, self.data.layout, checks, deciding.DecisionRule(**found["rule"]), recipe, columns, arrays
        )
