"""Files that appear whole or not at all."""

import contextlib
import uuid
from collections.abc import Iterator
from pathlib import Path


@contextlib.contextmanager
def atomic_path(path: str | Path, scratch: Path | None = None) -> Iterator[Path]:
    """Yield a path to write to, with the same suffix; it replaces `path` if the block ends well.

    It lies beside `path`, or in a `scratch` folder on the same disk.
    """
    path = Path(path)
    partial = (scratch or path.parent) / f".{uuid.uuid4().hex}{path.suffix}"
    try:
        yield partial
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)
