"""Deciding when a list of stars has no age that can be trusted.

Bars are differences of log likelihood. They are set so that at most 1% of simulated clean groups
fail them, and checked on real clusters mixed with real field stars (benchmarks/membership.py).
"""

from typing import NamedTuple

import numpy as np

from starclock.inference.mixture import BARS, NODES, NON_MEMBERS, Membership

_MIN_MEMBERS = 4
"""A hypothesis that leaves a minority of fewer stars than this is not entertained."""
_DISTINCT_LOG_AGE = 8.1
"""Members younger than this stand out from the field one by one."""
_FIELD_LIKE_LOG_AGE = 8.7
"""Field stars alone can pass for a group older than this."""
_FIELD_LOG_AGE = 9.5
"""Non-members that share an age beyond this are just the field."""
_APART_DEX = 0.4
"""A second group is at least this far from the first; a nearer one is the first one's scatter."""
_MISFIT = 0.01
"""What a star can add to a difference through the model's own error."""


def penalties(stars: np.ndarray) -> np.ndarray:
    """(groups, hypotheses): taken from the log likelihood, for lists of that many `stars`."""
    return 10.0 * ((NON_MEMBERS > 0.5) & (stars[:, None] * (1 - NON_MEMBERS) < _MIN_MEMBERS))


class Lists(NamedTuple):
    """Dated lists of stars, and the tests that they must pass."""

    log_like: np.ndarray
    """(groups, hypotheses, columns), as in `mixture`."""
    membership: Membership
    log_ages: np.ndarray
    """Of the nodes."""
    node: np.ndarray
    """Of each group's median age."""
    width: np.ndarray
    """Of its 68% range, in dex."""
    stars: np.ndarray

    def failures(self) -> dict[str, np.ndarray]:
        """For each reason to give no age, the groups that it holds for."""
        return {
            "no_common_age": self._is_unrelated(),
            "ambiguous_membership": self._hides_young_group() | self._is_outnumbered(),
        }

    @property
    def _log_age(self) -> np.ndarray:
        return self.log_ages[self.node]

    @property
    def _at_age(self) -> np.ndarray:
        return self.log_like[np.arange(len(self.node)), :, self.node]

    @property
    def _better_field(self) -> np.ndarray:
        """The gain from giving the non-members whichever population fits them best."""
        return np.asarray(self.membership.coeval_rest[:, NODES:].max(1, initial=0))

    @property
    def _has_many_outliers(self) -> np.ndarray:
        """More than stray interlopers: three, or two in a list of up to eight, and at least 5%."""
        least = np.maximum(np.clip(0.25 * self.stars, 2, 3), 0.05 * self.stars)
        return self.membership.outliers >= least

    @property
    def _is_unsure(self) -> np.ndarray:
        """A short list whose range is this wide shows its doubt without a status."""
        return (self.stars < 3 * _MIN_MEMBERS) & (self.width > 1)

    def _is_unrelated(self) -> np.ndarray:
        """Whether the group fails to beat the best population of unrelated stars by its bar."""
        is_minority = self.membership.members < 0.5
        lead = self._at_age - self.log_like[..., NODES:].max((1, 2))[:, None]
        lead += (is_minority * self._better_field)[:, None]
        # The populations explain a stray young star or two as well as the group does.
        strays = np.minimum(self.membership.outliers, 2) * ~self._has_many_outliers
        falls_short = (lead - BARS - penalties(self.stars)).max(1) + strays < 0
        is_faint = (self._log_age > _DISTINCT_LOG_AGE) & (lead.max(1) < 3 * _MISFIT * self.stars)
        return np.asarray((falls_short & ~self._is_unsure) | (is_minority & is_faint))

    def _hides_young_group(self) -> np.ndarray:
        """Whether an old result may be the field's, and its outliers the real group."""
        minority = self.log_like[:, NON_MEMBERS > 0.3].max(1) - self._at_age.max(1)[:, None]
        gain = np.maximum(self.membership.second_group, minority + 1)[:, :NODES]
        is_younger = self.log_ages < self._log_age[:, None] - _APART_DEX
        # Any stray gains up to 2.5 by having an age of its own.
        strays = np.minimum(self.membership.outliers, 2 + _MISFIT * self.stars)
        bar = np.select([self._has_many_outliers, self._is_unsure], [0, np.inf], 3 + 2.5 * strays)
        is_rival = gain.max(1, where=is_younger, initial=-np.inf) > bar
        return np.asarray((self._log_age > _FIELD_LIKE_LOG_AGE) & is_rival)

    def _is_outnumbered(self) -> np.ndarray:
        """Whether the non-members are about as many as the members, and a group themselves."""
        gain = self.membership.coeval_rest[:, :NODES]
        log_age = self.log_ages[gain.argmax(1)]
        return np.asarray(
            (self.membership.members < 0.6)
            & (log_age < _FIELD_LOG_AGE)
            & (np.abs(log_age - self._log_age) > _APART_DEX)
            & (gain.max(1) - self._better_field > 1 + _MISFIT * self.stars)
        )
