"""Summing groups' log likelihoods over the hypotheses of `list_model`."""

from functools import reduce
from operator import add, mul
from typing import Any, NamedTuple

import jax.numpy as jnp
import numpy as np
from jax import Array
from jax.nn import logsumexp, sigmoid, softmax

from starclock.inference import list_model as lists
from starclock.inference.kernels import compiled, exact


class Grid(NamedTuple):
    """Between the nodes and the fine grid of ages."""

    spline: Array
    """(nodes, ages): interpolates a log likelihood."""
    gather: Array
    """(ages, nodes): shares out the prior probability of each age between the nodes."""
    prior: Array
    may_be_second: Array


class OneGroup(NamedTuple):
    """The posterior if there is no second group. Groups are on the first axis."""

    like: Any
    """At the fine ages, with a mean of 1 over the prior."""
    posterior: Any
    """At the nodes."""
    members: Any
    """(groups, parts, nodes): the expected share of members at each age."""
    populations: Any
    log_odds: Any
    """Of a group against none."""


def _refine(log_like: Array, grid: Grid, allowed: Array | bool = True) -> tuple[Array, Array]:
    """From the nodes: the fine likelihood over its mean under the prior, and that mean's log."""
    fine = jnp.where(allowed, exact(log_like, grid.spline), -1e30)
    highest = jnp.where(grid.prior > 0, fine, -1e30).max(1, keepdims=True)
    like = jnp.exp(jnp.minimum(fine - highest, 1))
    mean = exact(like, grid.prior)
    return like / mean[:, None], highest[:, 0] + jnp.log(mean)


def _sum_over_shares(some: Array, none: Array, prior: np.ndarray) -> tuple[Array, Array]:
    """The log likelihood and the expected share of members, as (groups, populations, nodes)."""
    terms = [*some.transpose(2, 0, 1, 3), none[..., None]][: np.count_nonzero(prior)]
    highest = reduce(jnp.maximum, terms)
    weights = [w * jnp.exp(term - highest) for w, term in zip(prior, terms, strict=False)]
    total, members = reduce(add, weights), reduce(add, map(mul, lists.MEMBERS, weights))
    return highest + jnp.log(total), members / total


@compiled
def one_group(parts: list[tuple[Array, Array]], grid: Grid) -> OneGroup:
    """Sum over shares and populations.

    The rated stars, and then any unrated ones, each have a log likelihood of shape (groups,
    populations, shares, nodes), and one of (groups, populations) if none is a member.
    """
    priors = np.log([population.prior for population in lists.POPULATIONS])
    joint, unrelated = jnp.asarray(priors[:, None]), jnp.asarray(priors)
    shares: list[Array] = []
    for (some, none), prior in zip(parts, (lists.LISTED, lists.UNRATED), strict=False):
        log_like, share = _sum_over_shares(some, none, prior)
        if prior is lists.UNRATED:
            any_age = logsumexp(log_like, 2, b=grid.gather.sum(0), keepdims=True)
            same = log_like + np.log(1 - lists.SECOND_GROUP)
            log_like = jnp.logaddexp(same, any_age + np.log(lists.SECOND_GROUP))
            share *= jnp.exp(same - log_like)
        joint, unrelated, shares = joint + log_like, unrelated + none, [*shares, share]
    like, evidence = _refine(logsumexp(joint, 1), grid)
    posterior, population = exact(like, grid.gather), softmax(joint, 1)
    members = jnp.stack([(population * share).sum(1) for share in shares], 1)
    log_odds = evidence - logsumexp(unrelated, 1) + np.log(1 / lists.NO_GROUP - 1)
    return OneGroup(like, posterior, members, (population * posterior[:, None]).sum(2), log_odds)


@compiled
def two_groups(inputs: tuple[OneGroup, Array, Array], grid: Grid) -> tuple[Array, ...]:
    """Sum over the second group, given its `gains` in log likelihood: (groups, shares, nodes).

    Returns the likelihood, its posterior and the share of members at the nodes, and `p_group`.
    """
    one, gains, share = inputs
    gain = logsumexp(gains, 1, b=lists.SECOND_GROUP / len(lists.SECOND_SHARES))
    like, evidence = _refine(gain, grid, grid.may_be_second)
    like, evidence = like * grid.may_be_second, evidence + jnp.log(grid.may_be_second.any())
    both = jnp.logaddexp(
        evidence, jnp.log(1 - lists.SECOND_GROUP * (grid.may_be_second * grid.prior).sum())
    )

    posterior = exact(like, grid.gather)
    second = (1 - share[:, None]) * (softmax(gains, 1) * lists.SECOND_SHARES[:, None]).sum(1)
    is_meant = (posterior * second / (second + share[:, None])).sum(1)
    weight = (is_meant * jnp.exp(evidence - both))[:, None]
    of_first, of_second = (1 - weight) * one.posterior, weight * posterior
    total = of_first + of_second
    from_second = (of_second / (total + 1e-30))[:, None]
    members = one.members + from_second * (second[:, None] - one.members)
    return (1 - weight) * one.like + weight * like, total, members, sigmoid(one.log_odds + both)
