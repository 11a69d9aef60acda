"""The package's shape, and what users install."""

import ast
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parent.parent
# A layer imports only from itself and from those with a lower rank.
RANKS = {
    "assets": 0,
    "envs": 2,
    "hardware": 3,
    "agents": 3,
    "benchmarks": 4,
    "cli": 5,
    "__main__": 6,
}
SOURCES = [
    file
    for folder in ("uwsim", "assets", "envs", "hardware", "agents", "benchmarks")
    for file in (ROOT / folder).rglob("*.py")
]


def layer_of(parts):
    first = next((part for part in parts if part != "uwsim"), "")
    return first if first in RANKS else "simulator"


def python(code, folder, **environment):
    kept = {key: value for key, value in os.environ.items() if key not in ("MUJOCO_GL", "DISPLAY")}
    command = [sys.executable, "-c", code]
    done = subprocess.run(
        command, cwd=folder, env=kept | environment, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stderr
    return done.stdout


def test_imports_point_one_way():
    for file in SOURCES:
        own = layer_of(file.relative_to(ROOT).with_suffix("").parts)
        for node in ast.walk(ast.parse(file.read_text("utf-8"))):
            names = [alias.name for alias in node.names] if isinstance(node, ast.Import) else []
            if isinstance(node, ast.ImportFrom):
                names = [f"{node.module}.{alias.name}" for alias in node.names]
            for parts in (name.split(".") for name in names):
                assert parts[0] not in RANKS, f"{file} imports a bare {parts[0]}"
                if parts[0] == "uwsim" and (other := layer_of(parts)) != own:
                    assert RANKS.get(other, 1) < RANKS.get(own, 1), f"{file} imports {other}"


def test_importing_uwsim_is_light(tmp_path):
    code = "import sys, uwsim; print(*{'torch', 'numba', 'mujoco', 'trimesh'} & set(sys.modules))"
    assert python(code, tmp_path).strip() == ""


@pytest.fixture(scope="module")
def installed(tmp_path_factory):
    """A wheel of the checkout, unpacked."""
    folder = tmp_path_factory.mktemp("wheel")
    ignored = shutil.ignore_patterns(".*", "build", "*.egg-info", "__pycache__", "docs", "tests")
    shutil.copytree(ROOT, folder / "source", ignore=ignored)
    pip = [sys.executable, "-m", "pip", "install", "--no-deps", "--no-build-isolation", "--target"]
    subprocess.run([*pip, folder / "site", folder / "source"], check=True, capture_output=True)
    return folder / "site"


def test_the_wheel_holds_one_package_and_runs_the_demo(installed, tmp_path):
    assert {path.name.split("-")[0] for path in installed.iterdir()} <= {"uwsim", "bin", "Scripts"}
    code = (
        "import sys, uwsim.cli.main as cli; status = cli.main(['demo']);"
        "print(*(m.__file__ for n, m in sys.modules.items() if n.startswith('uwsim')), sep='\\n');"
        "sys.exit(status)"
    )
    _, *files = python(code, tmp_path, PYTHONPATH=str(installed), MUJOCO_GL="disable").splitlines()
    assert all(file.startswith(str(installed)) for file in files)
    assert (tmp_path / "demo.mp4").stat().st_size > 100_000


def test_editing_a_helper_changes_its_kernels_cache_key(installed, tmp_path):
    code = (
        "from uwsim.kernels import source_digest as digest;"
        "print(digest('uwsim.render.pipeline'), digest('uwsim.physics.callback'))"
    )
    shutil.copytree(installed, tmp_path / "site")
    before = python(code, tmp_path / "site").split()
    with (tmp_path / "site/uwsim/render/simd/maths.py").open("a") as file:
        file.write("# edited\n")
    after = python(code, tmp_path / "site").split()
    assert [a == b for a, b in zip(before, after, strict=True)] == [False, True]


@pytest.mark.parametrize(
    "page",
    [
        "README.md",
        "docs/tasks.md",
        "docs/rl.md",
        "docs/new-tasks.md",
        "docs/bravo.md",
        "docs/bravo-hotstab.md",
        "docs/rendering.md",
        "docs/physics.md",
        "docs/scenes.md",
        "docs/sensors.md",
        "docs/tethers.md",
        "docs/vehicles.md",
        "docs/hardware.md",
        "docs/datasets.md",
        "docs/bop.md",
    ],
)
def test_the_docs_examples_run(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    blocks = re.findall(r"```python\n(.*?)```", (ROOT / page).read_text("utf-8"), re.DOTALL)
    assert blocks
    exec("\n".join(blocks), {})
