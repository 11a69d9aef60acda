"""BOP's model files."""

from collections.abc import Iterator, Sequence

from uwsim.datasets.model import Model


def model_files(models: Sequence[Model]) -> Iterator[tuple[str, bytes]]:
    """Each path within the BOP folder, and its content."""
    yield from ()
