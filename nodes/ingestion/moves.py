"""Recognising a folder that has been moved or renamed since it was ingested."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Mapping
from contextlib import suppress
from functools import cache
from pathlib import Path, PurePosixPath

from cuegraph.knowledge.documents import file_name
from cuegraph.knowledge.files import load
from cuegraph.runtime.errors import InvalidInputError


def find_moves(fingerprints: Mapping[str, str], new: Collection[str]) -> dict[str, str]:
    """The new source of each stored document whose folder has moved, by its old source.

    A folder has moved if it is gone, and at least half of its documents stand unchanged in
    another. One shared file is not enough, since the folder may be on a drive that is unplugged.
    """
    gone = cache(is_gone)
    in_gone_folders = defaultdict(list)  # stored sources, by file name
    for source in fingerprints if new else ():
        folder, _, name = source.rpartition("/")
        if Path(folder).is_absolute() and gone(folder):
            in_gone_folders[name].append(source)

    unchanged: Counter[tuple[str, str]] = Counter()
    for source in new:
        if namesakes := in_gone_folders.get(file_name(source)):
            with suppress(InvalidInputError):  # reading it will report why
                fingerprint = load(source)[1]
                for old in namesakes:
                    if fingerprints[old] == fingerprint:
                        unchanged.update(_folder_pairs(old, source))

    sizes = Counter(
        f"{folder}/"
        for sources in in_gone_folders.values()
        for source in sources
        for folder in PurePosixPath(source).parents
    )
    moves: dict[str, str] = {}
    taken = set(fingerprints)
    for (before, after), count in sorted(unchanged.items(), key=lambda it: (-it[1], it[0])):
        if gone(before) and count * 2 >= sizes[before]:
            for old in sorted(fingerprints.keys() - moves.keys()):
                target = after + old.removeprefix(before)
                if old.startswith(before) and target not in taken:
                    moves[old] = target
                    taken.add(target)
    return moves


def is_gone(path: str) -> bool:
    """Whether it is known not to exist. `Path.exists` is also False if permission is denied."""
    try:
        Path(path).stat()
    except OSError as error:
        return isinstance(error, FileNotFoundError | NotADirectoryError)
    return False


def _folder_pairs(old: str, new: str) -> Iterator[tuple[str, str]]:
    """Each old and new folder under which the rest of the two paths is the same."""
    before, after = PurePosixPath(old), PurePosixPath(new)
    while before.name and before.name == after.name:
        before, after = before.parent, after.parent
        yield f"{before}/", f"{after}/"
