"""New expressions from a pool of detectors and the best expressions so far."""

import random
from collections.abc import Callable, Iterator, Sequence

from msgspec.structs import replace

from gaugeblock.rules import AllOf, AnyOf, AtLeast, Detector, Expression, Not, Vote

_HEAVIEST_VOTE = 4
_MOST_VOTERS = 9


def drafts(ranked: Sequence[tuple[Detector, float]]) -> Iterator[Expression]:
    """Each detector alone, and groups of the first few, which come with their reliabilities."""
    yield from (detector for detector, _ in ranked)
    for size in range(2, min(len(ranked), _MOST_VOTERS) + 1):
        members, reliabilities = zip(*ranked[:size], strict=True)
        unit = max(max(reliabilities), 1e-9) / _HEAVIEST_VOTE
        weights = tuple(max(1, round(reliability / unit)) for reliability in reliabilities)
        yield AnyOf(members)
        yield from (Vote(members, weights, bar) for bar in range(1, sum(weights) + 1))


def removals(expression: Expression) -> Iterator[Expression]:
    """Every expression that lacks one of this one's nodes."""
    for at, child in enumerate(expression.children):
        yield child
        if len(expression.children) > 1:
            yield _with_child(expression, at, None)
        yield from (_with_child(expression, at, smaller) for smaller in removals(child))


def additions(expression: Expression, detectors: Sequence[Detector]) -> Iterator[Expression]:
    """The expression with one more detector at its top, in the likeliest ways."""
    present = {child.key for child in (expression, *expression.children)}
    for detector in (detector for detector in detectors if detector.key not in present):
        yield AnyOf(
            (*expression.of, detector) if isinstance(expression, AnyOf) else (expression, detector)
        )
        if isinstance(expression, Vote):
            members, bar = (*expression.of, detector), expression.threshold
            for weight in {1, (bar + 1) // 2, bar}:
                yield Vote(members, (*expression.weights, weight), bar)
                yield Vote(members, (*expression.weights, weight), bar + 1)


def without(expression: Expression, detector: Detector) -> Expression | None:
    """The expression with every use of a detector taken out; None if nothing is left."""
    if expression.key == detector.key:
        return None
    for at, child in enumerate(expression.children):
        if any(used.key == detector.key for used in child.detectors()):
            rest = without(child, detector)
            if rest is None and len(expression.children) == 1:
                return None
            return without(_with_child(expression, at, rest), detector)
    return expression


def _with_child(parent: Expression, at: int, child: Expression | None) -> Expression:
    """The parent with one child replaced or, for None, removed."""
    if isinstance(parent, Detector | Not):
        assert child is not None
        return child.of if isinstance(child, Not) else Not(child)
    children = (*parent.of[:at], *([child] if child else []), *parent.of[at + 1 :])
    if len(children) == 1:
        return children[0]
    if isinstance(parent, Vote) and child is None:
        weights = parent.weights[:at] + parent.weights[at + 1 :]
        return Vote(children, weights, min(parent.threshold, sum(weights)))
    if isinstance(parent, AtLeast):
        return AtLeast(children, min(parent.k, len(children)))
    return replace(parent, of=children)


class Breeder:
    """Mutates and crosses expressions at random."""

    def __init__(self, detectors: Sequence[Detector], chance: random.Random) -> None:
        self._detectors, self._chance = detectors, chance

    def offspring(self, elites: Sequence[Expression]) -> Expression:
        pick = self._chance.choice

        def cross(node: Expression) -> Expression:
            return self._join(node, self._subtree(pick(elites)))

        edits = [self._grow] * 4 + [self._swap, self._shift, self._retune, self._retune, cross]
        return self._somewhere(pick(elites), pick([*edits, self._shrink]))

    def _somewhere(self, node: Expression, edit: Callable[[Expression], Expression]) -> Expression:
        if not node.children or self._chance.random() < 0.5:
            return edit(node)
        at = self._chance.randrange(len(node.children))
        return _with_child(node, at, self._somewhere(node.children[at], edit))

    def _subtree(self, node: Expression) -> Expression:
        while node.children and self._chance.random() < 0.7:
            node = self._chance.choice(node.children)
        return node

    def _grow(self, node: Expression) -> Expression:
        detector = self._chance.choice(self._detectors)
        return self._join(node, Not(detector) if self._chance.random() < 0.03 else detector)

    def _join(self, node: Expression, other: Expression) -> Expression:
        if isinstance(node, Detector | Not) or self._chance.random() < 0.2:
            groups: list[Expression] = [AnyOf((node, other)), AllOf((node, other))]
            return self._chance.choice([*groups, Vote((node, other), (1, 1), 1)])
        if isinstance(node, Vote):
            weight = self._chance.randint(1, max(node.weights))
            bar = node.threshold + self._chance.randint(0, weight)
            return Vote((*node.of, other), (*node.weights, weight), bar)
        return replace(node, of=(*node.of, other))

    def _swap(self, node: Expression) -> Expression:
        return self._leafwise(node, lambda _: self._detectors)

    def _shift(self, node: Expression) -> Expression:
        return self._leafwise(
            node, lambda leaf: [d for d in self._detectors if d.gauge == leaf.gauge]
        )

    def _leafwise(
        self, node: Expression, choices: Callable[[Detector], Sequence[Detector]]
    ) -> Expression:
        if isinstance(node, Detector):
            return self._chance.choice(choices(node) or [node])
        at = self._chance.randrange(len(node.children))
        return _with_child(node, at, self._leafwise(node.children[at], choices))

    def _shrink(self, node: Expression) -> Expression:
        if len(node.children) < 2:
            return node
        return _with_child(node, self._chance.randrange(len(node.children)), None)

    def _retune(self, node: Expression) -> Expression:
        if isinstance(node, Detector | Not):
            return self._shift(node)
        size = len(node.of)
        if not isinstance(node, Vote) or self._chance.random() < 0.2:
            k = self._chance.randint(1, size)
            group = (
                AnyOf(node.of) if k == 1 else AllOf(node.of) if k == size else AtLeast(node.of, k)
            )
            return self._chance.choice([group, Vote(node.of, (2,) * size, k + 1)])
        weights = list(node.weights)
        at = self._chance.randrange(size)
        weights[at] = min(2 * _HEAVIEST_VOTE, max(1, weights[at] + self._chance.randint(-2, 2)))
        bar = min(sum(weights), max(1, node.threshold + self._chance.randint(-1, 1)))
        return Vote(node.of, tuple(weights), bar)
