"""Learning by gradient, and translation on a torch device. Nothing else in sobita needs torch."""

from importlib.util import find_spec

from sobita.core.errors import SobitaError

if missing := [name for name in ("torch", "transformers") if find_spec(name) is None]:
    raise SobitaError(
        f"training, --adapt instance and --device cuda need {' and '.join(missing)}. "
        "Install sobita's train extra: run pip install '.[train]' in its folder."
    )
