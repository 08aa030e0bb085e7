"""Answering requests: from the store where it can, and otherwise from a model that was named."""

from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, TypeAlias

from gaugeblock.core.asking import Cost, Reply, Request
from gaugeblock.core.errors import ModelError
from gaugeblock.core.hashing import digest
from gaugeblock.core.progress import Progress
from gaugeblock.models import local, providers, usage
from gaugeblock.models.base import Call, Model, Store
from gaugeblock.models.budget import Budget, Tally
from gaugeblock.models.hosted import HostedModel
from gaugeblock.models.seen import Seen
from gaugeblock.models.terms import Terms

if TYPE_CHECKING:
    from gaugeblock.models.scheduler import Scheduler

ModelSpec: TypeAlias = str | Callable[..., object]

_DEFAULT_TERMS = Terms()
_UNASKED = Reply("", "unasked")


class Models:
    """The models of one command, under one set of caps. Implements `Ask`."""

    def __init__(
        self,
        store: Store,
        progress: Progress,
        terms: Terms = _DEFAULT_TERMS,
        private: Sequence[Path] = (),
    ) -> None:
        """`private` lists the paths that a shell model must not read."""
        self._store, self._progress, self._terms, self._private = store, progress, terms, private
        self._allowed: dict[str, Model] = {}
        self._addresses: dict[str, str] = {}
        self._budget = Budget(terms)
        self._at_most = Tally()
        self._seen = Seen()
        self._reused = 0
        self._scheduler: Scheduler | None = None

    def allow(self, spec: ModelSpec) -> str:
        """Permit calls to a model, and return the name that requests know it by."""
        model: Model
        if isinstance(spec, str) and not spec.startswith(local.SHELL_PREFIXES):
            model = HostedModel(providers.locate(spec), self._progress)
        else:
            model = local.LocalModel(spec, self._private)
        self._allowed.setdefault(model.name, model)
        self._address(model.name)
        return model.name

    @property
    def cost(self) -> Cost:
        """A request counts once, as a call or as reused, however often the command asks it."""
        return self._budget.spent.as_cost(self._reused)

    @property
    def ceiling(self) -> Cost:
        """A dry run's cost with every reply at its longest."""
        return self._at_most.as_cost(self._reused)

    @property
    def cap(self) -> str:
        return self._budget.describe(self._allowed.values())

    def exposure(self, name: str) -> str | None:
        """Why a shell model could not be confined."""
        return self._allowed[name].exposure if name in self._allowed else None

    def require(self, name: str, step: str) -> None:
        """Raise now what a request for a model that was not named would raise later."""
        self._named(name, step)

    def close(self) -> None:
        if self._scheduler:
            self._scheduler.close()
            self._scheduler = None

    def __call__(self, requests: Sequence[Request], step: str) -> list[Reply]:
        keys = [_key(request, self._address(request.model)) for request in requests]
        distinct = dict(zip(keys, requests, strict=True))
        new = self._seen.add(distinct)
        replies = self._stored(distinct, new)
        missing = {key: request for key, request in distinct.items() if key not in replies}
        work = self._work(missing, step)
        if self._terms.dry_run:
            self._estimate(work, new)
        elif work:
            with self._store.claiming(missing, self._progress):
                # Another command may have paid for some in the meantime.
                if found := self._stored(missing, new):
                    work = self._work({k: r for k, r in missing.items() if k not in found}, step)
                replies |= found | (self._send(work, step) if work else {})
        return [replies.get(key, _UNASKED) for key in keys]

    def _stored(self, requests: Mapping[str, Request], new: set[str]) -> dict[str, Reply]:
        """Enlarging a server's context must help, so each command tries a long prompt once."""
        replies = {
            key: reply
            for key, reply in self._store.find(requests).items()
            if not (reply.ending == "too_long" and key in new and self._may_grow(requests[key]))
        }
        self._reused += len(new.intersection(replies))
        return replies

    def _work(self, requests: Mapping[str, Request], step: str) -> dict[Model, list[Call]]:
        work = defaultdict(list)
        for key, request in requests.items():
            work[self._named(request.model, step)].append(Call(key, request))
        return work

    def _address(self, name: str) -> str:
        if name not in self._addresses:
            self._addresses[name] = providers.address(name)
        return self._addresses[name]

    def _may_grow(self, request: Request) -> bool:
        model = self._allowed.get(request.model)
        return model is not None and model.has_adjustable_context

    def _named(self, name: str, step: str) -> Model:
        if name not in self._allowed:
            raise ModelError(
                f"{step[:1].upper()}{step[1:]} needs the model {name}, "
                "and no model is called unless it is named.",
                local.how_to_name(name) or f"Pass --model {name}.",
            )
        return self._allowed[name]

    def _estimate(self, work: Mapping[Model, Sequence[Call]], new: set[str]) -> None:
        for model, calls in work.items():
            account = self._budget.account(model)
            for call in (call for call in calls if call.key in new):
                likely = usage.estimated(call.request)
                most = usage.at_most(call.request, model.token_limit(call))
                self._budget.spent.add(likely, account.dollars(likely))
                self._at_most.add(most, account.most_dollars(most) if account.price else None)

    def _send(self, work: Mapping[Model, Sequence[Call]], step: str) -> dict[str, Reply]:
        if not self._scheduler:
            from gaugeblock.models.scheduler import Scheduler

            self._scheduler = Scheduler(
                self._store, self._budget, self._progress, self._terms.concurrency
            )
        return self._scheduler.run(work, step)


def _key(request: Request, address: str) -> str:
    """A stored format: any change here makes every project pay for its replies again."""
    settings = (request.max_tokens, float(request.temperature), request.probabilities)
    material = (request.prompt, request.schema, request.files)
    return digest(address, request.model, material, settings, request.sample)
