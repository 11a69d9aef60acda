"""Raw memory: MuJoCo's structs as kernels see them, and its process-wide hooks.

Struct layouts come from MuJoCo's own description of its headers, and are checked on import against
a live model. They are part of the callback's signature, so another MuJoCo gets another compilation.
"""

import ctypes
import os
import threading
from pathlib import Path
from typing import Any

import llvmlite.binding
import mujoco
import numba
import numpy as np
from llvmlite import ir
from mujoco.introspect import ast_nodes, structs
from numba import types
from numba.core import cgutils
from numba.np.arrayobj import populate_array

from uwsim.kernels import intrinsic

_SCALARS = {
    "int": "i4", "float": "f4", "mjtNum": "f8", "mjtSize": "i8", "mjtByte": "u1", "mjtBool": "u1",
    "size_t": "u8", "uintptr_t": "u8", "uint64_t": "u8",
}  # fmt: skip
_MODEL_FIELDS = """nv nuser_body opt.timestep opt.gravity opt.disableflags opt.integrator body_user
    body_mass body_subtreemass body_inertia body_rootid dof_parentid M_rownnz M_rowadr M_colind"""
_DATA_FIELDS = """time qvel userdata qfrc_applied xpos xmat subtree_com cdof M cvel cdof_dot
    qfrc_bias qfrc_passive qacc cfrc_int flg_rnepost site_xpos site_xmat sensordata"""


def _dtype_of(declared: Any) -> np.dtype:
    if isinstance(declared, ast_nodes.PointerType):
        return np.dtype(np.intp)
    if isinstance(declared, ast_nodes.ArrayType):
        return np.dtype((_dtype_of(declared.inner_type), declared.extents))
    if isinstance(declared, ast_nodes.ValueType):
        if declared.name in structs.STRUCTS:
            return _dtype_of(structs.STRUCTS[declared.name])
        return np.dtype(_SCALARS.get(declared.name, "i4"))  # The rest are enums.
    return np.dtype([(field.name, _dtype_of(field.type)) for field in declared.fields], align=True)


def _checked_layout(struct: str, paths: str, live: Any) -> np.dtype:
    """The named fields of a MuJoCo struct, with pointers as integers, compared with `live`."""
    whole = _dtype_of(structs.STRUCTS[struct])
    fields = {}
    for path in paths.split():
        dtype: Any = whole
        offset, expected = 0, live
        for name in path.split("."):
            dtype, start = dtype.fields[name]
            offset, expected = offset + start, getattr(expected, name)
        if isinstance(expected, np.ndarray) and not dtype.shape:
            expected = expected.ctypes.data
        found = np.frombuffer(ctypes.string_at(live._address + offset, dtype.itemsize), dtype.base)
        if not (found == expected).all():
            raise RuntimeError(f"uwsim cannot find {struct}.{path} in MuJoCo {mujoco.__version__}")
        fields[name] = (dtype, offset)
    return np.dtype(fields)  # type: ignore[call-overload]


def _control_signature() -> Any:
    model = mujoco.MjModel.from_xml_string(
        """<mujoco><size nuser_body="5" nuserdata="1"/>
        <option timestep="0.37" integrator="implicitfast"><flag limit="disable"/></option>
        <worldbody><body><freejoint/><geom size="1"/><site name="s"/></body></worldbody>
        <sensor><force site="s"/></sensor></mujoco>"""
    )
    data = mujoco.MjData(model)
    data.time, data.flg_rnepost = 1.25, True
    return types.void(
        numba.from_dtype(_checked_layout("mjModel", _MODEL_FIELDS, model)),
        numba.from_dtype(_checked_layout("mjData", _DATA_FIELDS, data)),
    )


CONTROL_SIGNATURE = _control_signature()
SENSOR_SIGNATURE = types.void(*CONTROL_SIGNATURE.args, types.int32)

_library = ctypes.CDLL(str(min(Path(mujoco.__file__).parent.glob("*mujoco.*"))))
# What `Hooks` took the place of.
_displaced = {
    name: ctypes.c_void_p()
    for name in ("mjcb_control", "mjcb_sensor", "mjcb_time", "mju_user_warning")
}


def _engine_function(name: str, *more_arguments: Any) -> Any:
    # Cached kernels cannot hold addresses, so they link to them by name.
    address = ctypes.cast(getattr(_library, name), ctypes.c_void_p).value
    llvmlite.binding.add_symbol(f"uwsim_{name}", address)
    signature = types.void(*CONTROL_SIGNATURE.args, *more_arguments)
    return types.ExternalFunction(f"uwsim_{name}", signature)


factor_mass_matrix = _engine_function("mj_factorM")
project_constraints = _engine_function("mj_projectConstraint")
find_body_forces = _engine_function("mj_rnePostConstraint")
solve_mass = _engine_function("mj_solveM", *[types.CPointer(types.float64)] * 2, types.int32)


def _displaced_caller(hook: str) -> Any:
    """A function of a tuple of arguments, which calls what `Hooks` displaced, if anything."""
    llvmlite.binding.add_symbol(f"uwsim_displaced_{hook}", ctypes.addressof(_displaced[hook]))

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> None:
        values = cgutils.unpack_tuple(builder, args[0])
        function = ir.FunctionType(ir.VoidType(), [value.type for value in values]).as_pointer()
        displaced = builder.load(
            ir.GlobalVariable(builder.module, function, f"uwsim_displaced_{hook}")
        )
        with builder.if_then(cgutils.is_not_null(builder, displaced)):
            builder.call(displaced, values)

    def call_displaced(_: Any, arguments: Any) -> Any:
        return types.void(arguments), generate

    return intrinsic(call_displaced)


call_displaced_control = _displaced_caller("mjcb_control")
call_displaced_sensor = _displaced_caller("mjcb_sensor")


@intrinsic
def array_at(_: Any, address: Any, count: Any, dtype: Any) -> Any:
    """A view of `count` items of `dtype` at an address."""
    array_type = types.Array(dtype.dtype, 1, "C")

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        array = context.make_array(array_type)(context, builder)
        size = cgutils.intp_t(context.get_abi_sizeof(context.get_data_type(array_type.dtype)))
        data = builder.inttoptr(args[0], array.data.type)
        populate_array(array, data, [args[1]], [size], itemsize=size, meminfo=None)
        return array._getvalue()

    return array_type(types.intp, types.intp, dtype), generate


@intrinsic
def stack_floats(_: Any, count: Any) -> Any:
    """Room until the calling function returns. Keep a count that varies out of loops."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        if isinstance(count, types.IntegerLiteral):
            return cgutils.alloca_once(builder, ir.DoubleType(), size=count.literal_value)
        return builder.alloca(ir.DoubleType(), size=args[0])

    return types.CPointer(types.float64)(count), generate


@intrinsic
def address_of(_: Any, pointer: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return builder.ptrtoint(args[0], cgutils.intp_t)

    return types.intp(pointer), generate


def _pointer_cast(item: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return builder.inttoptr(args[0], context.get_value_type(signature.return_type))

    def pointer_at(_: Any, address: Any) -> Any:
        return types.CPointer(item)(types.intp), generate

    return intrinsic(pointer_at)


floats = _pointer_cast(types.float64)
ints = _pointer_cast(types.int32)


class Hooks:
    """While any thread is inside this context, MuJoCo's hooks of these names are these cfuncs."""

    def __init__(self, **functions: Any) -> None:
        self._hooks = [
            (ctypes.c_void_p.in_dll(_library, name), function.address, _displaced[name])
            for name, function in functions.items()
        ]
        self._lock = threading.Lock()
        self._users = 0
        if hasattr(os, "register_at_fork"):
            os.register_at_fork(after_in_child=self._forget_other_threads)

    def __enter__(self) -> None:
        with self._lock:
            self._users += 1
            if self._users == 1:
                for hook, ours, displaced in self._hooks:
                    displaced.value, hook.value = hook.value, ours

    def __exit__(self, *exception: object) -> None:
        with self._lock:
            self._users -= 1
            if not self._users:
                self._restore()

    def _restore(self) -> None:
        for hook, ours, displaced in self._hooks:
            if hook.value == ours:
                hook.value = displaced.value

    def _forget_other_threads(self) -> None:
        self._restore()
        self._lock, self._users = threading.Lock(), 0


def leak(thing: object) -> None:
    """Keep an object's destructor from ever running, even at exit."""
    ctypes.pythonapi.Py_IncRef(ctypes.py_object(thing))
