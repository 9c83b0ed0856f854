"""Reads a model's calls from its text, with how sure it was of each part."""

import json
import math
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import accumulate
from typing import Any

from cuegraph.ai import Completion, MalformedCallError

_CALL = re.compile(r'\{\s*"name"\s*:\s*("(?:[^"\\]|\\.)*")\s*(?:,\s*"arguments"\s*:\s*\{|(?=\}))')
_KEY = re.compile(r'\s*,?\s*("(?:[^"\\]|\\.)*")\s*:\s*')
_END = re.compile(r"\s*\}")
_JSON = json.JSONDecoder(strict=False)


@dataclass
class Proposal:
    """A call, with the log probability of each value's least likely token."""

    name: str
    arguments: dict[str, Any] = field(default_factory=dict)
    odds: dict[str, float] = field(default_factory=dict, compare=False)


def read_proposals(completion: Completion) -> list[Proposal]:
    """The calls in the reply. Without log probabilities, the model counts as sure of all."""
    proposals: list[Proposal] = []
    try:
        for proposal in _proposals(completion.text, _Tokens(completion)):
            if proposal in proposals:  # It has begun to loop, and would until it is cut off.
                return proposals
            proposals.append(proposal)
    except ValueError:
        completion.raise_if_unfinished()
        raise MalformedCallError("The model's tool call is not valid JSON.") from None
    completion.raise_if_unfinished()
    return proposals


def _proposals(text: str, tokens: "_Tokens") -> Iterator[Proposal]:
    at = 0
    while call := _CALL.search(text, at):
        proposal = Proposal(_JSON.decode(call[1]))
        at = call.end()
        while key := _KEY.match(text, at):
            value, at = _JSON.raw_decode(text, key.end())
            name = _JSON.decode(key[1])
            proposal.arguments.setdefault(name, value)
            proposal.odds.setdefault(name, tokens.least_likely(key.end(), at))
        if not _END.match(text, at):
            raise ValueError("The arguments do not end.")
        yield proposal


def wish_to_refuse(completion: Completion) -> float | None:
    """The log probability that, left free, the model would have begun with words, not a call."""
    rivals = completion.logprobs[0].get("top_logprobs") if completion.logprobs else None
    if not rivals:
        return None
    words = (math.exp(rival["logprob"]) for rival in rivals if not rival["token"].startswith("<"))
    return math.log(max(sum(words), 1e-9))


class _Tokens:
    """The reply's tokens by their place in its text. A token may hold part of a character."""

    def __init__(self, completion: Completion) -> None:
        self._text = completion.text
        tokens = completion.logprobs
        sizes = [len(token.get("bytes") or token["token"].encode()) for token in tokens]
        self._spans = [
            (end - size, end, token["logprob"])
            for token, size, end in zip(tokens, sizes, accumulate(sizes), strict=True)
        ]

    def least_likely(self, start: int, end: int) -> float:
        first, last = len(self._text[:start].encode()), len(self._text[:end].encode())
        return min((odds for a, b, odds in self._spans if b > first and a < last), default=0.0)
