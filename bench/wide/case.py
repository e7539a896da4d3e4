"""A case is a function of a fresh rig and a size. It sets up, does its work in `rig.measured()`, and checks it."""

from collections.abc import Callable
from dataclasses import dataclass

from .rig import Rig

Body = Callable[[Rig, int], None]


@dataclass(frozen=True)
class Case:
    name: str
    size: int
    body: Body


CASES: list[Case] = []


def case(name: str, size: int) -> Callable[[Body], Body]:
    """Registers a case. The name says what the size counts, as in "jobs: create N in one array"."""

    def register(body: Body) -> Body:
        CASES.append(Case(name, size, body))
        return body

    return register
