"""Opening what a user passes as a glossary: a name in the store, a file or a folder."""

import os

from sobita.glossary.files import find_files, is_glossary_file, read_files
from sobita.store import Glossary, Store
from sobita.store.files import as_path, open_copy


def open_glossary(name_or_path: str | os.PathLike[str], source: str, target: str) -> Glossary:
    """A named glossary, or the read-only glossary of a file or folder as it is now.

    A name that comes from a remote client belongs in `Store.glossary`, which never reads files.
    """
    given = os.fspath(name_or_path)
    path = as_path(Glossary, name_or_path, is_glossary_file(given))
    if path is None:
        return Store().glossary(given, source, target)
    files = find_files(path)
    return open_copy(Glossary, path, files, lambda: read_files(files, source, target), source, target)
