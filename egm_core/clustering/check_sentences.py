"""The checks in plain words."""

from egm_core import wording
from egm_core.clustering.checks import FEWEST_PLAYERS, Checks

# Landis and Koch's (1977) bounds for kappa: above slight, fair and moderate agreement.
READINGS = (
    (0.6, "People mostly keep their cluster."),
    (0.4, "The clusters say a good deal about people."),
    (0.2, "The clusters say something about people, but many move between them."),
    (-1, "The clusters say little about people."),
)
MOSTLY_LENGTH, MUCH_LUCK = 0.5, 0.1


def sentences(checks: Checks) -> list[str]:
    """One on returning players, then one on length and one on luck, where those can be measured."""
    length, luck, people = checks["length"], checks["luck"], checks["people"]
    found = [_returning(checks)]
    if length is not None:
        what = "Volume alone, a player's number of bets," if people else "Length alone, the number of bets,"
        found.append(
            f"{what} explains {length:.0%} of the clustering."
            + " So the clusters mostly sort by how much was played, and not by how." * (length > MOSTLY_LENGTH)
        )
        found.append(
            "Luck cannot be checked, since the log has no prizes."
            if luck is None
            else f"Luck, what was won for the money staked, explains a further {luck:.0%}."
            + " Luck is no habit: leave out any feature that follows winnings or credit." * (luck > MUCH_LUCK)
        )
    return found


def _returning(checks: Checks) -> str:
    kept, people = checks["returning"], checks["people"]
    if not checks["carded"]:
        return "Without player cards, there is no telling whether people keep their cluster."
    if kept is None:
        who = "with enough play in each half of the period" if people else "who play on two days"
        return f"To tell whether people keep their cluster takes two clusters, and {FEWEST_PLAYERS} players {who}."
    reading = next(words for bound, words in READINGS if kept["kappa"] >= bound)
    if kept["low"] <= 0 < kept["kappa"]:
        reading = "Whether people keep their cluster is unclear."
    when = (
        "Placed by each half of the period separately, a player gets the same cluster"
        if people
        else "On their next day of play, a player is in the same cluster"
    )
    return (
        f"{reading} {when} {kept['same']:.0%} of the time, against {kept['chance']:.0%} by chance: a kappa of "
        f"{kept['kappa']:.2f} (95% interval {kept['low']:.2f} to {kept['high']:.2f}, from "
        f"{wording.count(kept['players'], 'player')}), where 0 is chance and 1 is always."
    )
