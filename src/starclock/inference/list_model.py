"""How a list of stars arises: all that is assumed of it, as prior probabilities.

1. The list has a group, whose age follows the groups' prior, or it has none.
2. Some share of its stars are not members. Where only some stars have a `p_member`, the rest have
   a share of their own, and their group may be another one. So they can sharpen the age of the
   rated stars, but not outvote them.
3. The non-members' ages follow one of `POPULATIONS`.
4. Some of the non-members may be a second group. Either group is then the one that is meant, in
   proportion to its members.

`mixture` sums over all of this.
"""

from typing import NamedTuple

import numpy as np

from starclock.inference.settings import LOG_AGE_RANGE


class Population(NamedTuple):
    """Unrelated stars, whose number per dex goes as age to the power `slope` between two ages."""

    prior: float
    slope: float
    log_ages: tuple[float, float] = LOG_AGE_RANGE
    any_age: float = 0.01
    """The share that is flat in log age instead, over all ages."""

    def weights(self, log_age: np.ndarray) -> np.ndarray:
        """The probability of each of the evenly spaced `log_age`."""
        inside = (log_age >= self.log_ages[0]) & (log_age <= self.log_ages[1])
        number = 10 ** (self.slope * log_age) * inside
        return (1 - self.any_age) * number / number.sum() + self.any_age / len(log_age)


NO_GROUP = 0.1
POPULATIONS = (
    Population(0.25, 0),  # any age
    Population(0.35, 1),  # the field
    Population(0.25, 0.4, (8.0, 10.1), 0.03),  # a field in which blends make some stars read young
    Population(0.15, 0, (6.0, 8.3), 0.1),  # a region of recent star formation
)

MEMBERS = np.minimum(np.cos(np.linspace(0, np.arccos(0.1**0.5), 7)) ** 2, 0.995)
"""The shares of members that are summed over, evenly spaced in their statistical error."""
_SPANS = -np.diff([1, *(MEMBERS[1:] + MEMBERS[:-1]) / 2, 0.07])
_FLAT = np.append(_SPANS / _SPANS.sum(), 0)
LISTED = 0.75 * _FLAT + 0.25 * np.eye(len(_FLAT))[0]
"""The prior of each of `MEMBERS`, and then of none: a list may well be clean."""
UNRATED = 0.5 * _FLAT + 0.5 * np.eye(len(_FLAT))[-1]
"""The same for the stars with a blank `p_member` beside given ones, which may well be the field."""

SECOND_GROUP = 0.1
"""Among the non-members, and likewise among the unrated stars."""
SECOND_SHARES = np.array([0.3, 0.6, 0.9])
"""Of the non-members; equally likely."""
SECOND_MAX_LOG_AGE = 8.8
"""Non-members that share an age beyond the Hyades' cannot be told from a survey's field."""
