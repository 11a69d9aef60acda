"""Moving lanes to and from C-contiguous arrays. Offsets count elements and are never checked."""

import sys
from typing import Any, get_type_hints

from llvmlite import ir
from numba import types
from numba.core import cgutils

from uwsim.kernels import intrinsic
from uwsim.render.simd.lanes import FLOATS, I32, INTS, LANES, VEC, call_llvm, shuffle

TILE = 4  # The lanes of a tile are 4 rows of 4 pixels.
SHELF_ITEM = 13 * LANES  # Room for the largest record.
_BYTE = ir.IntType(8)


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
        octets = builder.bitcast(values[2], ir.VectorType(_BYTE, 4 * LANES))
        rgb = shuffle(builder, octets, octets, [i for i in range(4 * LANES) if i % 4 != 3])
        _write(builder, _address(context, builder, image, *values[:2]), rgb)

    return types.void(image, types.intp, INTS), lower


def _joined(builder: Any, vectors: list[ir.Value]) -> ir.Value:
    while len(vectors) > 1:
        order = range(2 * vectors[0].type.count)
        pairs = zip(vectors[::2], vectors[1::2], strict=True)
        vectors = [shuffle(builder, first, second, order) for first, second in pairs]
    return vectors[0]


@intrinsic
def load_tile(typing: Any, image: Any, offset: Any, stride: Any) -> Any:
    def lower(context: Any, builder: Any, signature: Any, values: Any) -> ir.Value:
        array, offset, stride = values
        rows, row = [], ir.VectorType(_lanes_of(image).vector.element, TILE)
        for _ in range(TILE):
            rows.append(_read(builder, _address(context, builder, image, array, offset), row))
            offset = builder.add(offset, stride)
        return _joined(builder, rows)

    return _lanes_of(image)(image, types.intp, types.intp), lower


@intrinsic
def gather(typing: Any, array: Any, offsets: Any, count: Any) -> Any:
    """The `count` elements from each lane's offset on, as that many lanes.

    Plain loads beat gather instructions, and several neighbours cost little more than one. So
    tables are laid out with all that a filter needs side by side.
    """
    lanes, width = _lanes_of(array), count.literal_value

    def lower(context: Any, builder: Any, signature: Any, values: Any) -> ir.Value:
        # Taking offsets from memory beats taking them from a register. The empty assembly stops
        # LLVM from undoing that.
        spilled = cgutils.alloca_once(builder, I32, LANES)
        _write(builder, spilled, values[1])
        opaque = ir.FunctionType(ir.VoidType(), [spilled.type])
        builder.asm(opaque, "", "r,~{memory}", [spilled], side_effect=True)
        runs, run = [], ir.VectorType(lanes.vector.element, width)
        for index in range(LANES):
            offset = builder.load(builder.gep(spilled, [I32(index)]))
            offset = builder.zext(offset, ir.IntType(64))
            runs.append(_read(builder, _address(context, builder, array, values[0], offset), run))
        both = _joined(builder, runs)
        columns = [range(first, width * LANES, width) for first in range(width)]
        return cgutils.pack_array(builder, [shuffle(builder, both, both, c) for c in columns])

    return types.UniTuple(lanes, width)(array, INTS, count), lower


@intrinsic
def prefetch(typing: Any, array: Any, offset: Any) -> Any:
    """Start bringing in a cache line that is soon to be written. Any offset is safe."""

    def lower(context: Any, builder: Any, signature: Any, values: Any) -> None:
        address = builder.bitcast(_address(context, builder, array, *values), _BYTE.as_pointer())
        call_llvm(builder, "llvm.prefetch.p0", ir.VoidType(), address, I32(1), I32(3), I32(1))

    return types.void(array, types.intp), lower


@intrinsic
def put(typing: Any, shelf: Any, index: Any, record: Any) -> Any:
    """Keep a named tuple of lanes as item `index` of a float32 array of `SHELF_ITEM` columns."""

    def lower(context: Any, builder: Any, signature: Any, values: Any) -> None:
        offset = builder.mul(values[1], values[1].type(SHELF_ITEM))
        _write(builder, _address(context, builder, shelf, values[0], offset), values[2])

    return types.void(shelf, types.intp, record), lower


@intrinsic
def take(typing: Any, kind: Any, shelf: Any, index: Any) -> Any:
    """Read back what `put` kept. `kind` is its class, whose annotations give the layout."""
    fields = [alias.__value__ for alias in get_type_hints(kind.instance_class).values()]
    record = types.BaseTuple.from_types([f.__metadata__[0] for f in fields], kind.instance_class)

    def lower(context: Any, builder: Any, signature: Any, values: Any) -> ir.Value:
        offset = builder.mul(values[2], values[2].type(SHELF_ITEM))
        address = _address(context, builder, shelf, values[1], offset)
        return _read(builder, address, context.get_value_type(record))

    return record(kind, shelf, types.intp), lower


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
