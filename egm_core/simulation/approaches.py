"""Staff who approach players after a heavy week, with a known effect."""

from collections import Counter
from collections.abc import Iterable, Iterator

import numpy as np
import pandas as pd

from egm_core.parameters import Parameter
from egm_core.simulation.floor import Floor
from egm_core.simulation.playing import player_id

EFFECT = Parameter(
    "contact_effect", "Effect of a contact", float, None,
    "Approach players after a heavy week. They then leave out this share of their visits; 0 is no effect.", 0, 1,
)  # fmt: skip
FIRST_WEEK, HEAVY_WEEK, REACHED = 3, 4, 0.5  # from this week on, of the cards with so many visits, this share


class Staff:
    """`contacts` and `forgone` fill as `visits` is read."""

    def __init__(self, floor: Floor, effect: float) -> None:
        self.floor, self.effect = floor, effect
        self.days: dict[int, int] = {}  # by player, the day of their contact
        self.forgone: list[pd.DataFrame] = []  # the visits that a contact has prevented

    def visits(self, days: Iterable[pd.DataFrame]) -> Iterator[pd.DataFrame]:
        rng, week = np.random.default_rng([self.floor.seed, 7]), Counter[int]()
        for day, visits in enumerate(days):
            stays_away = visits["player"].isin(self.days) & (rng.random(len(visits)) < self.effect)
            self.forgone.append(visits[stays_away].assign(day=day))
            visits = visits[~stays_away]
            week.update(visits["player"][visits["carded"]])
            if day % 7 == 6:
                heavy = [
                    player for player, count in sorted(week.items()) if count >= HEAVY_WEEK and player not in self.days
                ]
                self.days |= {player: day for player in heavy if day >= 7 * FIRST_WEEK - 1 and rng.random() < REACHED}
                week.clear()
            yield visits

    @property
    def contacts(self) -> pd.DataFrame:
        dates = self.floor.first_day.astype("datetime64[D]") + np.array(list(self.days.values()), int)
        return pd.DataFrame(
            {
                "player_id": list(map(player_id, self.days)),
                "date": dates.astype(str),
                "kind": "Conversation",
                "by": "Simulated staff",
            }
        )
