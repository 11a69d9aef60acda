"""The lane types and their arithmetic. Scalars broadcast, and whole numbers promote to floats."""

import operator
from collections.abc import Callable
from typing import Annotated, Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.core.typing import templates
from numba.extending import lower_builtin, models, register_model

from uwsim.kernels import intrinsic

LANES = 16

type Emit = Callable[..., ir.Value]

I32 = ir.IntType(32)
_FLAGS = ("contract",)  # Never "reassoc": shared triangle edges must round alike on both sides.


class Lanes(types.Type):
    def __init__(self, name: str, scalar: types.Type, element: ir.Type) -> None:
        super().__init__(f"uwsim.{name}")
        self.scalar = scalar
        self.vector = ir.VectorType(element, LANES)


FLOATS = Lanes("Floats", types.float32, ir.FloatType())
INTS = Lanes("Ints", types.int32, I32)
MASK = Lanes("Mask", types.boolean, ir.IntType(1))
VEC = Lanes("Vec", types.float32, ir.FloatType())

# For annotations. A `Vec` is three `Floats`: a point, direction or colour in each lane.
type Floats = Annotated[Any, FLOATS]
type Ints = Annotated[Any, INTS]
type Mask = Annotated[Any, MASK]
type Vec = Annotated[Any, VEC]


@register_model(Lanes)
class _LanesModel(models.PrimitiveModel):
    def __init__(self, manager: Any, lanes: Lanes) -> None:
        stored = ir.ArrayType(lanes.vector, 3) if lanes == VEC else lanes.vector
        super().__init__(manager, lanes, stored)


def call_llvm(builder: ir.IRBuilder, name: str, result: ir.Type, *args: ir.Value) -> ir.Value:
    signature = ir.FunctionType(result, [arg.type for arg in args])
    return builder.call(cgutils.get_or_insert_function(builder.module, signature, name), args)


def shuffle(builder: ir.IRBuilder, first: ir.Value, second: ir.Value, order: Any) -> ir.Value:
    indices = ir.Constant(ir.VectorType(I32, len(order)), list(order))
    return builder.shuffle_vector(first, second, indices)


def _convert(context: Any, builder: Any, value: Any, source: Any, target: Lanes) -> ir.Value:
    if isinstance(source, Lanes):
        return builder.sitofp(value, target.vector) if source == INTS != target else value
    scalar = context.cast(builder, value, source, target.scalar)
    first = builder.insert_element(ir.Constant(target.vector, ir.Undefined), scalar, I32(0))
    return shuffle(builder, first, first, [0] * LANES)


def _common(operands: Any) -> Lanes | None:
    """The type that all of these become, or None if one is no number."""
    if not all(isinstance(each, Lanes | types.Number | types.Boolean) for each in operands):
        return None
    if VEC in operands:
        return VEC
    if any(each == FLOATS or isinstance(each, types.Float) for each in operands):
        return FLOATS
    return MASK if all(each in (MASK, types.boolean) for each in operands) else INTS


def _lanewise(
    context: Any, builder: Any, emit: Emit, values: Any, kinds: Any, common: Any
) -> ir.Value:
    def component(axis: int) -> ir.Value:
        parts = [
            builder.extract_value(value, axis)
            if kind == VEC
            else _convert(context, builder, value, kind, common)
            for value, kind in zip(values, kinds, strict=True)
        ]
        return emit(builder, *parts)

    if common == VEC:
        return cgutils.pack_array(builder, [component(axis) for axis in range(3)])
    return component(0)


def _define(function: Any, arity: int, floats: Any, ints: Any, result: Any = None) -> None:
    """Teach Numba an operator or built-in on lanes, given its LLVM for floats and for integers."""

    def emitter(operands: Any) -> Emit | None:
        common = _common(operands)
        return None if common is None else floats if common in (FLOATS, VEC) else ints

    class Typing(templates.AbstractTemplate):
        key = function

        def generic(self, args: Any, kwargs: Any) -> Any:
            if len(args) == arity and any(isinstance(a, Lanes) for a in args) and emitter(args):
                return templates.signature(result or _common(args), *args)
            return None

    def lower(context: Any, builder: Any, signature: Any, values: Any) -> ir.Value:
        kinds = signature.args
        emit: Any = emitter(kinds)
        return _lanewise(context, builder, emit, values, kinds, _common(kinds))

    templates.infer_global(function, types.Function(templates.infer(Typing)))
    patterns = [(Lanes, Lanes), (Lanes, types.Any), (types.Any, Lanes)]
    for pattern in patterns if arity == 2 else [(Lanes,)]:
        lower_builtin(function, *pattern)(lower)


def _instruction(name: str, *leading: Any, **options: Any) -> Emit:
    return lambda builder, *values: getattr(builder, name)(*leading, *values, **options)


def _library(name: str) -> Emit:
    return lambda builder, value: call_llvm(builder, f"llvm.{name}.v16f32", value.type, value)


def _pick(compare: str, relation: str) -> Emit:
    # A NaN in the first operand loses, so clamping also clears NaNs.
    return lambda builder, a, b: builder.select(getattr(builder, compare)(relation, a, b), a, b)


for _name, _float, _int in [
    ("add", "fadd", "add"),
    ("sub", "fsub", "sub"),
    ("mul", "fmul", "mul"),
    ("truediv", "fdiv", None),
    ("and_", None, "and_"),
    ("or_", None, "or_"),
    ("xor", None, "xor"),
    ("lshift", None, "shl"),
    ("rshift", None, "ashr"),
]:
    for _operator in (getattr(operator, _name), getattr(operator, "i" + _name.strip("_"))):
        _define(
            _operator, 2, _float and _instruction(_float, flags=_FLAGS), _int and _instruction(_int)
        )
for _name, _relation in {
    "lt": "<",
    "le": "<=",
    "gt": ">",
    "ge": ">=",
    "eq": "==",
    "ne": "!=",
}.items():
    _compare = _instruction("fcmp_ordered", _relation), _instruction("icmp_signed", _relation)
    _define(getattr(operator, _name), 2, *_compare, MASK)
_define(operator.neg, 1, _instruction("fneg"), _instruction("neg"))
_define(operator.invert, 1, None, _instruction("not_"))
_define(abs, 1, _library("fabs"), None)


def _function(floats: Any, ints: Any = None, result: Any = None, arity: int = 1) -> Any:
    def compiled_only(*operands: Any) -> Any:
        raise TypeError("lane functions run inside kernels only")

    _define(compiled_only, arity, floats, ints, result)
    return compiled_only


minimum = _function(_pick("fcmp_ordered", "<"), _pick("icmp_signed", "<"), arity=2)
maximum = _function(_pick("fcmp_ordered", ">"), _pick("icmp_signed", ">"), arity=2)
sqrt = _function(_library("sqrt"))
floor = _function(_library("floor"))
ceil = _function(_library("ceil"))
truncate = _function(lambda builder, value: builder.fptosi(value, INTS.vector), result=INTS)
bits_of = _function(lambda builder, value: builder.bitcast(value, INTS.vector), result=INTS)
from_bits = _function(None, lambda builder, value: builder.bitcast(value, FLOATS.vector), FLOATS)


@intrinsic
def where(typing: Any, mask: Any, chosen: Any, other: Any) -> Any:
    common: Any = _common((chosen, other))

    def lower(context: Any, builder: Any, signature: Any, values: Any) -> ir.Value:
        emit = _instruction("select", values[0])
        return _lanewise(context, builder, emit, values[1:], signature.args[1:], common)

    return common(mask, chosen, other), lower


@intrinsic
def splat(typing: Any, scalar: Any) -> Any:
    """The same number in every lane."""
    common: Any = _common((scalar,))
    return common(scalar), lambda c, b, _, values: _convert(c, b, values[0], scalar, common)


@intrinsic
def lane_index(typing: Any) -> Any:
    return INTS(), lambda *_: ir.Constant(INTS.vector, list(range(LANES)))


@intrinsic
def vec(typing: Any, x: Any, y: Any, z: Any) -> Any:
    def lower(context: Any, builder: Any, signature: Any, values: Any) -> ir.Value:
        pairs = zip(values, signature.args, strict=True)
        parts = [_convert(context, builder, value, kind, FLOATS) for value, kind in pairs]
        return cgutils.pack_array(builder, parts)

    return VEC(x, y, z), lower


@intrinsic
def parts(typing: Any, vector: Any) -> Any:
    """The x, y and z of a `Vec`."""
    return types.UniTuple(FLOATS, 3)(vector), lambda context, builder, _, values: values[0]


@intrinsic
def lane(typing: Any, lanes: Any, index: Any) -> Any:
    return lanes.scalar(lanes, types.intp), lambda _, builder, __, v: builder.extract_element(*v)


@intrinsic
def total(typing: Any, lanes: Any) -> Any:
    """The sum of the lanes, added in pairs, so that every CPU rounds alike."""

    def lower(context: Any, builder: Any, signature: Any, values: Any) -> ir.Value:
        (value,) = values
        for half in (8, 4, 2, 1):
            low, high = (shuffle(builder, value, value, range(s, s + half)) for s in (0, half))
            value = builder.fadd(low, high)
        return builder.extract_element(value, I32(0))

    return types.float32(FLOATS), lower


@intrinsic
def add_quarters(typing: Any, lanes: Any) -> Any:
    """Lane i becomes the sum of lanes i, i + 4, i + 8 and i + 12, counted round."""

    def lower(context: Any, builder: Any, signature: Any, values: Any) -> ir.Value:
        (value,) = values
        for shift in (8, 4):
            turned = shuffle(builder, value, value, [(i + shift) % LANES for i in range(LANES)])
            value = builder.fadd(value, turned)
        return value

    return FLOATS(FLOATS), lower


@intrinsic
def sum_in_fours(typing: Any, a: Any, b: Any, c: Any, d: Any) -> Any:
    """Each run of four lanes becomes the sums over that run of a, b, c and d."""

    def lower(context: Any, builder: Any, signature: Any, values: Any) -> ir.Value:
        def fold(first: ir.Value, second: ir.Value, low: list[int]) -> ir.Value:
            order = [run + index for run in range(0, LANES, 4) for index in low]
            halves = (shuffle(builder, first, second, [i + s for i in order]) for s in (0, 2))
            return builder.fadd(*halves)

        pairs = [fold(values[i], values[i + 1], [0, LANES, 1, LANES + 1]) for i in (0, 2)]
        return fold(pairs[0], pairs[1], [0, 1, LANES, LANES + 1])

    return FLOATS(FLOATS, FLOATS, FLOATS, FLOATS), lower


@intrinsic
def true_lanes(typing: Any, mask: Any) -> Any:
    """A mask as the bits of an integer: zero if no lane is true."""

    def lower(context: Any, builder: Any, signature: Any, values: Any) -> ir.Value:
        return builder.zext(builder.bitcast(values[0], ir.IntType(LANES)), ir.IntType(64))

    return types.int64(MASK), lower


@intrinsic
def first_lane(typing: Any, bits: Any) -> Any:
    """The lowest set bit of `true_lanes`. `bits &= bits - 1` moves on to the next."""
    return types.int64(types.int64), lambda _, builder, __, v: builder.cttz(*v, cgutils.true_bit)


@intrinsic
def lowest(typing: Any, lanes: Any) -> Any:
    def lower(context: Any, builder: Any, signature: Any, values: Any) -> ir.Value:
        return call_llvm(builder, "llvm.vector.reduce.smin.v16i32", I32, *values)

    return types.int32(INTS), lower
