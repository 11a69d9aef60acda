"""A private copy of a compiled model, with room for added mass and for our own state.

MuJoCo stores only the diagonal of a "simple" body's mass matrix, and array sizes are fixed once
compiled. Users may have no spec to recompile, so the copy is resized in MuJoCo's binary format.
"""

import mujoco
import numpy as np

_ALIGNMENT = 64  # Of each array in a model's buffer.


def prepare_model(
    model: mujoco.MjModel, wet: np.ndarray, body_user: int, userdata: int
) -> mujoco.MjModel:
    """Copy `model`, with a full mass matrix for `wet` bodies (a mask) and more user numbers."""
    arrays = _mass_matrix_structure(model, np.where(wet, 0, model.body_simple))
    arrays["body_user"] = np.pad(model.body_user, ((0, 0), (0, body_user)))
    sizes = {
        "nC": len(arrays["M_colind"]),
        "nuser_body": model.nuser_body + body_user,
        "nuserdata": model.nuserdata + userdata,
    }
    copy = _resized(model, sizes, arrays)

    option, disable = copy.opt, mujoco.mjtDisableBit
    # The callback runs only with actuation on, so switch the actuators off by group instead.
    if option.disableflags & disable.mjDSBL_ACTUATION.value:
        copy.actuator_group[:] = 0
        option.disableactuator = 1
    option.disableflags &= ~(disable.mjDSBL_ACTUATION.value | disable.mjDSBL_AUTORESET.value)
    option.enableflags &= ~mujoco.mjtEnableBit.mjENBL_SLEEP.value  # Currents would wake nothing.
    return copy


def has_dual_solver(model: mujoco.MjModel) -> bool:
    """Whether constraints are solved with an inverse of the mass matrix, made along with them."""
    option = model.opt
    is_primal_noslip = option.enableflags & mujoco.mjtEnableBit.mjENBL_PRIMALNOSLIP.value
    has_dual_noslip = option.noslip_iterations > 0 and not is_primal_noslip
    return option.solver == mujoco.mjtSolver.mjSOL_PGS or has_dual_noslip


def last_dofs(model: mujoco.MjModel) -> np.ndarray:
    """For each body, the last degree of freedom that moves it, or -1."""
    weld = model.body_weldid
    count = model.body_dofnum[weld]
    return np.where(count > 0, model.body_dofadr[weld] + count - 1, -1)


def _mass_matrix_structure(model: mujoco.MjModel, body_simple: np.ndarray) -> dict[str, np.ndarray]:
    """The index arrays that MuJoCo's compiler would have made, given these simple bodies."""
    simple_run = np.zeros(model.nv + 1, int)
    for dof in reversed(range(model.nv)):
        simple_run[dof] = simple_run[dof + 1] + 1 if body_simple[model.dof_bodyid[dof]] else 0
    rows: list[list[int]] = []
    for dof, parent in enumerate(model.dof_parentid.tolist()):
        rows.append([dof] if parent < 0 or simple_run[dof] else [*rows[parent], dof])
    lengths = np.array([len(row) for row in rows], int)
    entries = [(row, column) for row, columns in enumerate(rows) for column in columns]
    index_in_m = {entry: index for index, entry in enumerate(entries)}
    d_rows = np.repeat(np.arange(model.nv), model.D_rownnz).tolist()
    d_entries = list(zip(d_rows, model.D_colind.tolist(), strict=True))
    index_in_d = {entry: index for index, entry in enumerate(d_entries)}
    uncompressed = [
        model.dof_Madr[dof] + back for dof, n in enumerate(lengths) for back in reversed(range(n))
    ]
    return {
        "body_simple": body_simple,
        "dof_simplenum": simple_run[:-1],
        "M_rownnz": lengths,
        "M_rowadr": np.cumsum(lengths) - lengths,
        "M_colind": np.array([column for _, column in entries]),
        "mapM2M": np.array(uncompressed),
        "mapM2D": np.array([index_in_m.get((max(entry), min(entry)), -1) for entry in d_entries]),
        "mapD2M": np.array([index_in_d[entry] for entry in entries]),
    }


def _resized(
    model: mujoco.MjModel, sizes: dict[str, int], arrays: dict[str, np.ndarray]
) -> mujoco.MjModel:
    """Rewrite the binary form: a header that holds the sizes, then every array end to end."""
    saved = np.empty(mujoco.mj_sizeModel(model), np.uint8)
    mujoco.mj_saveModel(model, None, saved)
    fields = {name: getattr(model, name) for name in model._all_fields}
    old = {
        name: value if isinstance(value, bytes) else value.tobytes()
        for name, value in fields.items()
        if isinstance(value, bytes | np.ndarray) and not name.startswith("_")
    }
    whole, body = saved.tobytes(), b"".join(old.values())
    header, old_sizes = whole[: len(whole) - len(body)], model._sizes.tobytes()
    if not whole.endswith(body) or old_sizes not in header:
        raise RuntimeError(f"uwsim does not know the model format of MuJoCo {mujoco.__version__}")

    new = old | {name: value.astype(fields[name].dtype).tobytes() for name, value in arrays.items()}
    all_sizes = dict(zip(model._size_fields, model._sizes, strict=True))
    all_sizes |= sizes | {"nbuffer": model.nbuffer + _buffer_size(new) - _buffer_size(old)}
    new_sizes = np.array(list(all_sizes.values()), model._sizes.dtype).tobytes()
    binary = b"".join([header.replace(old_sizes, new_sizes, 1), *new.values()])
    return mujoco.MjModel.from_binary_path("uwsim.mjb", {"uwsim.mjb": binary})


def _buffer_size(arrays: dict[str, bytes]) -> int:
    size = 0
    for array in arrays.values():
        size += -size % _ALIGNMENT + len(array)
    return size
