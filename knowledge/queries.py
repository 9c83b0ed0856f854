"""From a query to the terms to look for, allowing for typos and other separators."""

from collections.abc import Callable, Container, Mapping, Sequence
from itertools import pairwise
from typing import NamedTuple

import stopwords  # type: ignore[import-untyped]

from cuegraph.knowledge import terms

TYPO_CHARS = range(4, 31)  # a shorter word is one letter away from too many others
_MOST_TYPOS = 4

STOP_WORDS = {
    language: frozenset(terms.tokens(" ".join(stopwords.get_stopwords(language)).casefold()))
    for language in sorted(stopwords.LANGUAGE_MAPPING)
}
"""Each language's words of grammar, such as "the", as a library lists them."""

Word = tuple[str, ...]
"""The terms that one word of a query may be found under. The first is its plain form."""


class ParsedQuery(NamedTuple):
    """A query as one domain's index knows it."""

    words: Sequence[Word]
    guessed: Container[Word]  # the words that stand in for a typo
    lettered: Sequence[tuple[str, str]]  # a word and the capital letter after it, as in "plan A"
    frequencies: Mapping[str, int]  # how many pages hold each term, if any does


def read_query(query: str, count: Callable[[Sequence[str]], Mapping[str, int]]) -> ParsedQuery:
    """`count` gives the number of pages for those of some terms that the index has."""
    words, tokens = _subject_words(query), terms.tokens(query)
    written = [part for token in tokens for part in terms.parts(token)]
    compounds = [
        (terms.parts(t), terms.joined(t)) for t in tokens if [t.casefold()] != terms.parts(t)
    ]
    spaced = [([one, other], one + other) for one, other in pairwise(written)]
    wanted = [terms.stem(whole) for _, whole in compounds + spaced]
    known = dict(count([*wanted, *(term for word in words.values() for term in word)]))
    unknown = {text for text, word in words.items() if known.keys().isdisjoint(word)}

    # "KT-310" is also looked for as one word, and so is "wi fi" if the index lacks a half.
    for pieces, whole in compounds + [pair for pair in spaced if unknown.intersection(pair[0])]:
        if terms.stem(whole) in known:
            for piece in [piece for piece in pieces if piece in words] or [whole]:
                words[piece] = (*words.get(piece, ()), terms.stem(whole))
            unknown -= {*pieces}

    guessed = []
    typos = [text for text in words if text in unknown and _may_be_a_typo(text)]
    for text in sorted(typos, key=len, reverse=True)[:_MOST_TYPOS]:
        if near := count(sorted(set(map(terms.stem, terms.near_spellings(text))))):
            known |= near
            words[text] = tuple(sorted(near, key=lambda term: (-near[term], term)))
            guessed.append(words[text])

    chosen = _without_stray_pairs(list(dict.fromkeys(words.values())), known)
    lettered = [
        (terms.stem(word.casefold()), letter.casefold())
        for word, letter in pairwise(tokens)
        if len(letter) == 1 and letter.isupper() and letter.casefold() not in words
    ]
    frequencies = {term: known[term] for word in chosen for term in word if term in known}
    return ParsedQuery(chosen, guessed, lettered, frequencies)


def _subject_words(query: str) -> dict[str, Word]:
    tokens = terms.tokens(query)
    written = {token.casefold() for token in tokens}
    # One language's list only: "van" and "die" are grammar elsewhere, but words in English.
    # One word in a list is too little to tell the language by.
    stop_words = max(
        [STOP_WORDS["en"], *STOP_WORDS.values()], key=lambda s: max(len(s & written), 1)
    )
    words: dict[str, Word] = {}
    for token in tokens:
        if terms.is_unspaced(token):
            words |= {pair: (pair,) for pair in terms.pairs(token) or [token]}
            continue
        if token.endswith(("+", "#")):  # C# is not C
            words[token] = (terms.stem(terms.joined(token)),)
            continue
        for part in terms.parts(token):
            if part not in stop_words:
                words[part] = (terms.stem(part), *terms.prefixes(part))
            elif (acronym := terms.acronym(token)) and not query.isupper():
                words[token] = (acronym,)
    return words


def _may_be_a_typo(word: str) -> bool:
    return len(word) in TYPO_CHARS and word.isalpha()


def _without_stray_pairs(words: Sequence[Word], known: Container[str]) -> list[Word]:
    """Drop unknown pairs of Chinese characters that hold a stop word, or overlap a known word."""
    plain = ["", *(word[0] for word in words), ""]
    return [
        word
        for word, before, term, after in zip(words, plain, plain[1:], plain[2:], strict=False)
        if term in known
        or not terms.is_unspaced(term)
        or not (
            not STOP_WORDS["zh"].isdisjoint(term)
            or (before[1:] == term[0] and before in known)
            or (after[:1] == term[1:] and after in known)
        )
    ]
