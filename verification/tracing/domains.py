"""The domains that users write, as the graph keeps them."""

import math

from regretcheck.bounds import domains
from regretcheck.verification.graph.arrays import reshape
from regretcheck.verification.graph.domains import Domain
from regretcheck.verification.graph.nodes import Node
from regretcheck.verification.graph.sizes import Shape

from .dimensions import dimensions


def described(domain: domains.Domain) -> Domain:
    text, rank = str(domain), len(domain.shape)
    match domain:
        case domains.Integers():
            return Domain("integers", text, rank)
        case domains.Box():
            return Domain("box", text, rank, domain.open_lower, domain.open_upper)
        case domains.Ball():
            return Domain("ball", text, rank)
        case domains.Simplex():
            return Domain("simplex", text, rank, open_lower=domain.positive)
        case domains.PositiveDefinite():
            return Domain("matrices", text, rank, open_lower=not domain.semi)
    raise TypeError(f"{domain} is of no known kind")


def as_points(x: Node, shape: Shape) -> Node:
    """With a row for each point of this shape."""
    count = math.prod(dimensions(x.shape)) // math.prod(dimensions(shape))
    return reshape(x, (count, *shape))
