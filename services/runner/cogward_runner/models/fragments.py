"""Puts tool calls together from fragments whose `index` and `id` are only hints.

Servers leave either out, give every call the same one, or give every fragment a new one. What
can be trusted is that a name starts a call, and that whole arguments end one.
"""

import json
from dataclasses import dataclass, field
from typing import Any

from cogward_runner.models.failures import ModelError

_MOST_CALLS = 1024  # Far past the limit on one reply's calls; it only bounds memory.


@dataclass(slots=True)
class Draft:
    index: object
    id: object
    name: str = ""
    pieces: list[str] = field(default_factory=list)
    announced_again: bool = False  # Its header came again after its arguments were whole.
    extra: Any = None  # State that the provider wants back beside the call.

    @property
    def whole(self) -> bool:
        if not self.pieces or not self.pieces[-1].rstrip().endswith("}"):
            return False
        try:
            json.loads("".join(self.pieces))
        except (ValueError, RecursionError):
            return False
        return True


class Fragments:
    def __init__(self) -> None:
        self.drafts: list[Draft] = []
        self._by_hints: dict[tuple[object, object], Draft] = {}

    def add(self, index: int | str | None, id_: int | str | None, name: str, arguments: str) -> Draft:
        id_ = None if id_ == "" else id_
        draft = self._meant(index, id_)
        if draft is None or self._starts_another(draft, index, id_, name, arguments):
            draft = self.start(index, id_, name or (draft.name if draft and draft.announced_again else ""))
        elif name and name != draft.name:
            draft.name += name
        if arguments.lstrip().startswith("{") and draft.whole:
            # The same call said again, or its real arguments after a placeholder.
            if (so_far := "".join(draft.pieces)) == "{}" or so_far == arguments:
                draft.pieces.clear()
        elif name and not arguments and draft.whole:
            draft.announced_again = True
        if arguments and (draft.pieces or not arguments.isspace()):
            draft.pieces.append(arguments)
        return draft

    def start(self, index: object, id_: object, name: str) -> Draft:
        if len(self.drafts) == _MOST_CALLS:
            raise ModelError("too_large", f"the model made more than {_MOST_CALLS} calls at once")
        draft = Draft(index, id_, name)
        self.drafts.append(draft)
        self._by_hints[index, id_] = self._by_hints[index, None] = self._by_hints[None, id_] = draft
        return draft

    def _meant(self, index: object, id_: object) -> Draft | None:
        known = self._by_hints
        if (index is not None or id_ is not None) and (draft := known.get((index, id_))):
            return draft
        by_id = known.get((None, id_)) if id_ is not None else None
        by_index = known.get((index, None)) if index is not None else None
        return by_id or by_index or (self.drafts[-1] if self.drafts else None)

    @staticmethod
    def _starts_another(draft: Draft, index: object, id_: object, name: str, arguments: str) -> bool:
        new_index, new_id = index not in (None, draft.index), id_ not in (None, draft.id)
        opens = arguments.lstrip().startswith("{")
        if not name:
            if new_index and new_id and not arguments:
                return True  # A header whose name follows.
            return opens and (draft.announced_again or new_index) and draft.whole
        if not draft.name:
            return new_index
        if name != draft.name:
            is_rest_of_name = not draft.pieces and draft.id is not None and id_ is None and not new_index
            return not is_rest_of_name
        if new_index:
            return True
        if not draft.pieces:
            return new_id
        if not draft.whole:
            return new_id and (opens or not arguments)
        return new_id or (opens and (id_ is None or "".join(draft.pieces) not in (arguments, "{}")))
