"""New arrays from memory that nothing refers to any more."""

import math
import weakref

import numpy as np

_KEPT = 2  # One that the caller still holds, and one to fill.


class Recycler:
    """Fresh pages from the system fault on first touch, which costs a sixth of a large picture."""

    def __init__(self, dtype: type) -> None:
        self._dtype: np.dtype = np.dtype(dtype)
        self._lent: list[tuple[bytearray, weakref.ref[np.ndarray]]] = []

    def empty(self, shape: tuple[int, ...]) -> np.ndarray:
        size = math.prod(shape) * self._dtype.itemsize
        for index, (memory, user) in enumerate(self._lent):
            if user() is None and len(memory) == size:
                del self._lent[index]
                break
        else:
            memory = bytearray(size)
        # Every view of this array keeps the array itself alive, as its base.
        array: np.ndarray = np.ndarray(shape, self._dtype, memory)
        self._lent = [(memory, weakref.ref(array)), *self._lent[: _KEPT - 1]]
        return array
