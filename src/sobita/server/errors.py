"""The service's own errors, and the status and message that a client gets for any error."""

import logging
import traceback

from fastapi.exceptions import RequestValidationError
from starlette.exceptions import HTTPException

from sobita.core.errors import InputError, LimitError, ModelError, NotFoundError, SobitaError

_log = logging.getLogger(__name__)
_LONGEST_MESSAGE = 2000


class KeyNeededError(SobitaError):
    """No key, or one that is not known."""


class ForbiddenError(SobitaError):
    """A request that its sender may not make."""


class BusyError(SobitaError):
    """A full queue. The same request can succeed later."""


_STATUSES = {
    LimitError: 413,
    InputError: 400,
    KeyNeededError: 401,
    ForbiddenError: 403,
    NotFoundError: 404,
    BusyError: 429,
}


def explain(error: BaseException) -> tuple[int, str]:
    status, message = _explain(error)
    return status, message[:_LONGEST_MESSAGE].encode(errors="replace").decode()


def _explain(error: BaseException) -> tuple[int, str]:
    if isinstance(error, HTTPException):
        # FastAPI wraps whatever goes wrong while it reads a body.
        return (
            _explain(error.__cause__) if isinstance(error.__cause__, SobitaError) else (error.status_code, error.detail)
        )
    if isinstance(error, RequestValidationError):
        return 400, "; ".join(f"{'.'.join(map(str, fault['loc']))}: {fault['msg']}" for fault in error.errors()[:5])
    for kind, status in _STATUSES.items():
        if isinstance(error, kind):
            return status, str(error)
    # These messages may hold the server's paths, and that of an unforeseen error may hold a client's text.
    if isinstance(error, SobitaError | OSError):
        _log.error("%s", error)
    else:
        _log.error("%s\n%s", type(error).__name__, "".join(traceback.format_tb(error.__traceback__)))
    subject = "the model cannot be used" if isinstance(error, ModelError) else "the service failed"
    return 500, f"{subject}; the server's log has the cause"
