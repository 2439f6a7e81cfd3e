"""Opening what a user passes as a memory: a name in the store, a file or a folder."""

import os

from sobita.memory.files import find_inputs, is_memory_file, read_inputs
from sobita.store import Memory, Store
from sobita.store.files import as_path, open_copy


def open_memory(name_or_path: str | os.PathLike[str], source: str, target: str, *, create: bool = False) -> Memory:
    """A named memory, or the read-only memory of a file or folder as it is now.

    A name that comes from a remote client belongs in `Store.memory`, which never reads files.
    """
    given = os.fspath(name_or_path)
    path = as_path(Memory, name_or_path, is_memory_file(given))
    if path is None:
        return Store().memory(given, source, target, create=create)
    inputs = find_inputs([path], source, target)
    files = [file for group in inputs for file in group]
    return open_copy(Memory, path, files, lambda: read_inputs(inputs, source, target), source, target)
