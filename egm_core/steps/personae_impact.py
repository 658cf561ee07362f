"""Which personae matter: each one's losses, night play, refills and screens."""

import numpy as np
import pandas as pd

from egm_core import wording
from egm_core.personae import privacy
from egm_core.personae.impact import impact
from egm_core.personae.impact_words import CAUTION, Impact
from egm_core.results.risk import current_links, read_frame
from egm_core.results.sessions import by_id, session_frame
from egm_core.risk.measures import positive_weight
from egm_core.risk.play import owners
from egm_core.sql.bands import BANDS, HOURS, LATE_NIGHT, hours_of
from egm_core.steps.personae import session_personae
from egm_core.store import kinds
from egm_core.store.records import AnyResult
from egm_core.store.workspace import Workspace

NO_PERSONA = "No persona"
LUCK = (
    "A negative loss is a gain. Losses hold much luck, and clusters can sort the lucky from the unlucky: stakes are "
    "the steadier guide."
)


def personae_that_matter(workspace: Workspace, run: AnyResult | int | None = None) -> Impact:
    """Each persona's loss an hour, share of losses, night play, refills and positive screens, with 95% intervals.

    The result has `findings` in words and a `table` of numbers. The personae are those of `session_personae`, and the
    screens those on which the latest risk model was trained.
    """
    labelled, links = session_personae(workspace, run=run), current_links(workspace)
    columns = ["player_id", "start", "duration", "wagered", "net_loss", "cash_ins"]
    frame, (codes, named) = session_frame(labelled.sessions, columns), labelled.coded()
    codes = by_id(labelled.clusters["session_id"], codes)(frame.pop("session_id"))
    players, clock = owners(frame.pop("player_id").astype("str"), links), frame.pop("start")
    clock = clock.dt.tz_convert(workspace.time_zone).dt.tz_localize(None).dt
    dates_only = not (clock.hour + clock.minute + clock.second).any()
    sessions = frame.assign(
        persona=pd.Categorical(named["persona"].fillna(NO_PERSONA)).take(codes),
        person=privacy.people(players),
        sessions=1,
        hours=frame["duration"] / 3600,
        night=np.nan if dates_only else (clock.hour // HOURS * HOURS == BANDS[LATE_NIGHT]).astype(float),
        refills=(frame["cash_ins"] - 1).clip(lower=0),
    )
    positive, weight, about_screens, origins = _screens(workspace, sessions["person"].set_axis(players), links)
    uncarded = players.isna().mean()
    notes = [
        "In brackets are 95% intervals, which count people and not sessions. ▲ is above all sessions by more than "
        f"chance. Late night is {hours_of(LATE_NIGHT)}, and a refill is money put in after the first.",
        f"{wording.percent(uncarded)} of the sessions have no card and each counts as another person, so the "
        "intervals may be too narrow." * bool(uncarded),
        "The logs have no wins, so losses are unknown." if frame["net_loss"].isna().any() else LUCK,
        about_screens,
        CAUTION,
    ]
    origins = origins.union(*(result.origins for result in labelled.inputs))
    return Impact(impact(sessions, positive, weight), list(filter(None, notes)), origins)


def _screens(
    workspace: Workspace, persons: pd.Series, links: pd.DataFrame | None
) -> tuple[pd.Series, float, str, frozenset[str]]:
    """Each screened person's result, what a positive one weighs, a note, and the screens' origins."""
    model, none = workspace.latest(kinds.RISK_MODEL), pd.Series(dtype=bool)
    if model is None:
        return none, 1, "There are no screens. Add them on the Risk page to see each persona's results.", frozenset()
    sample = read_frame(model, "sample").sort_values(["date", "positive"])
    latest = sample["positive"].groupby(owners(sample.index.to_series(), links).to_numpy()).last()
    known = persons[persons.index.isin(latest.index) & ~persons.index.duplicated()]
    if known.empty:
        return none, 1, "None of the screened players has a session in these logs.", frozenset()
    prevalence = model.params["prevalence"]
    note = "A screened person counts once, under the persona of most of their sessions."
    if prevalence is not None:
        note += f" Screens are weighted to a prevalence of {wording.percent(prevalence)}."
    elif model.params["sampling"] != "random":
        note += " The screened are not stated to be a random sample, so their rates may not be those of all players."
    positive = latest[known.index].set_axis(pd.Index(known))
    return positive, positive_weight(sample["positive"], prevalence), note, model.origins
