"""Moving lanes to and from C-contiguous arrays. Offsets count elements and are never checked."""

import sys
from typing import Any

from llvmlite import ir
from numba import types
from numba.extending import intrinsic

from uwsim.render.simd.lanes import FLOATS, I32, INTS, LANES, MASK, VEC, call_llvm, shuffle

TILE = 4  # The lanes of a tile are 4 rows of 4 pixels.


def _lanes_of(array: Any) -> Any:
    return FLOATS if array.dtype == types.float32 else INTS


def _address(context: Any, builder: Any, array_type: Any, array: Any, offset: Any) -> ir.Value:
    return builder.gep(context.make_array(array_type)(context, builder, array).data, [offset])


def _read(builder: Any, address: ir.Value, kind: ir.Type) -> ir.Value:
    return builder.load(builder.bitcast(address, kind.as_pointer()), align=1)


def _write(builder: Any, address: ir.Value, value: ir.Value) -> None:
    builder.store(value, builder.bitcast(address, value.type.as_pointer()), align=1)


@intrinsic
def peek(typing: Any, array: Any, offset: Any) -> Any:
    """One element, without the cost of indexing's test for negative indices."""

    def lower(context: Any, builder: Any, signature: Any, values: Any) -> ir.Value:
        return builder.load(_address(context, builder, array, *values))

    return array.dtype(array, types.intp), lower


@intrinsic
def load(typing: Any, array: Any, offset: Any) -> Any:
    def lower(context: Any, builder: Any, signature: Any, values: Any) -> ir.Value:
        return _read(builder, _address(context, builder, array, *values), _lanes_of(array).vector)

    return _lanes_of(array)(array, types.intp), lower


@intrinsic
def store(typing: Any, array: Any, offset: Any, lanes: Any) -> Any:
    """A `Vec` is stored as its 16 x, then its 16 y, then its 16 z."""

    def lower(context: Any, builder: Any, signature: Any, values: Any) -> None:
        _write(builder, _address(context, builder, array, *values[:2]), values[2])

    return types.void(array, types.intp, VEC if lanes == VEC else _lanes_of(array)), lower


@intrinsic
def store_tile(typing: Any, image: Any, offset: Any, stride: Any, lanes: Any) -> Any:
    """Store a tile into an image whose rows are `stride` apart."""

    def lower(context: Any, builder: Any, signature: Any, values: Any) -> None:
        array, offset, stride, lanes = values
        for first in range(0, LANES, TILE):
            row = shuffle(builder, lanes, lanes, range(first, first + TILE))
            _write(builder, _address(context, builder, image, array, offset), row)
            offset = builder.add(offset, stride)

    return types.void(image, types.intp, types.intp, _lanes_of(image)), lower


@intrinsic
def store_rgb(typing: Any, image: Any, offset: Any, packed: Any) -> Any:
    """Store the low three bytes of each lane as 16 consecutive pixels."""

    def lower(context: Any, builder: Any, signature: Any, values: Any) -> None:
        octets = builder.bitcast(values[2], ir.VectorType(ir.IntType(8), 4 * LANES))
        rgb = shuffle(builder, octets, octets, [i for i in range(4 * LANES) if i % 4 != 3])
        _write(builder, _address(context, builder, image, *values[:2]), rgb)

    return types.void(image, types.intp, INTS), lower


@intrinsic
def gather(typing: Any, array: Any, offsets: Any) -> Any:
    """The four bytes at each lane's offset, whatever the size of the array's elements."""
    result = _lanes_of(array)

    def lower(context: Any, builder: Any, signature: Any, values: Any) -> ir.Value:
        start = context.make_array(array)(context, builder, values[0]).data
        pointers = ir.VectorType(start.type, LANES)
        addresses = builder.gep(start, [I32(0)])
        # llvmlite types a pointer step by its base alone, so the vector form is patched in.
        addresses.indices, addresses.type = [values[1]], pointers
        every_lane = ir.Constant(MASK.vector, [1] * LANES)
        name = f"llvm.masked.gather.v16{'f' if result == FLOATS else 'i'}32.v16p0"
        unused = ir.Constant(result.vector, ir.Undefined)
        return call_llvm(builder, name, result.vector, addresses, I32(1), every_lane, unused)

    return result(array, INTS), lower


@intrinsic
def fetch_add(typing: Any, counters: Any, offset: Any, amount: Any) -> Any:
    """Add to an int64 counter that threads share, and return what it held before."""

    def lower(context: Any, builder: Any, signature: Any, values: Any) -> ir.Value:
        address = _address(context, builder, counters, *values[:2])
        return builder.atomic_rmw("add", address, values[2], "acq_rel")

    return types.int64(counters, types.intp, types.int64), lower


@intrinsic
def wait_until(typing: Any, counters: Any, offset: Any, target: Any) -> Any:
    """Give way to other threads until a shared counter has reached `target`."""

    def lower(context: Any, builder: Any, signature: Any, values: Any) -> None:
        address = _address(context, builder, counters, *values[:2])
        check, pause, done = (builder.append_basic_block() for _ in range(3))
        builder.branch(check)
        builder.position_at_end(check)
        count = builder.load_atomic(address, "acquire", 8)
        builder.cbranch(builder.icmp_signed(">=", count, values[2]), done, pause)
        builder.position_at_end(pause)
        call_llvm(builder, "SwitchToThread" if sys.platform == "win32" else "sched_yield", I32)
        builder.branch(check)
        builder.position_at_end(done)

    return types.void(counters, types.intp, types.int64), lower
