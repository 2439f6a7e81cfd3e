"""The sheets of an Excel workbook as rows of cells."""

import io
import re
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import datetime, time
from pathlib import Path
from typing import Any

from sobita.core.errors import InputError
from sobita.formats.exchange.columns import Row, Sheet
from sobita.formats.limits import open_zip, read_bytes

_MOST_ROWS = 2**20  # Excel's own limit
_MOST_COLUMNS = 500
_ESCAPED_CONTROL = re.compile(r"_x(00[01][0-9A-Fa-f])_")


def read_sheets(path: Path) -> list[Sheet]:
    """The visible sheets. A formula gives the value that was saved with it."""
    import openpyxl

    data = read_bytes(path)
    with open_zip(data, str(path)), _errors(path), warnings.catch_warnings(action="ignore"):
        book = openpyxl.load_workbook(io.BytesIO(data), read_only=True, data_only=True, keep_links=False)
    visible = [sheet for sheet in book.worksheets if sheet.sheet_state == "visible"]
    return [Sheet(f"{path}, sheet {sheet.title}, row", _rows(sheet, path)) for sheet in visible]


def _rows(sheet: Any, path: Path) -> Iterator[Row]:
    sheet.reset_dimensions()  # some programs state a size that is too small
    with _errors(path):
        for number, cells in enumerate(sheet.iter_rows(), 1):
            if number > _MOST_ROWS:
                raise ValueError(f"more than {_MOST_ROWS:,} rows")
            yield number, [_text(cell) for cell in cells[:_MOST_COLUMNS]]


def _text(cell: Any) -> str:
    match cell.value:
        case value if value is None or cell.data_type == "e":  # an error such as #N/A is no translation
            return ""
        case str(value):
            return _ESCAPED_CONTROL.sub(lambda found: chr(int(found[1], 16)), value)
        case bool(value):
            return str(value).upper()
        case float(value):
            return f"{value:.15g}"
        case datetime() as value if value.time() == time():
            return value.date().isoformat()
        case value:
            return str(value)


@contextmanager
def _errors(path: Path) -> Iterator[None]:
    try:
        yield
    except Exception as error:  # openpyxl has no error class of its own for a damaged file
        raise InputError(f"{path} is not a readable XLSX workbook: {error}") from error
