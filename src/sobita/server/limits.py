"""How much one request, and all of them together, may ask of the service."""

MAX_BODY_BYTES = 8 * 2**20
MAX_UPLOAD_BYTES = 2**30
"""For a multipart body, which is read only once its key has been accepted."""
MAX_URL_BYTES = 60 * 2**10

MAX_TEXTS = 2000
MAX_CHARACTERS = 1_000_000
"""Of all texts in a request."""
MAX_NAMED = 100
"""Memories, or glossaries, that a request names."""

WORKERS = 64
"""Requests that are worked on at once. The others wait their turn."""
MAX_OPEN_REQUESTS = 256

MAX_OPEN_JOBS = 32
MAX_KEPT_JOBS = 100
JOB_SECONDS = 3600
"""How long a finished job's result can be fetched."""
MAX_SHOWN_SEGMENTS = 2000
"""Segments, and notes, that a file job keeps for review."""
