"""Maps the top-level folders under `uwsim`, so they never clash with a user's own `envs`."""

from setuptools import find_packages, setup

FOLDERS = {"uwsim": "uwsim"} | {
    f"uwsim.{name}": name for name in ("assets", "envs", "hardware", "agents", "benchmarks")
}

setup(
    package_dir=FOLDERS,
    packages=[
        *FOLDERS,
        *(f"{name}.{sub}" for name, folder in FOLDERS.items() for sub in find_packages(folder)),
    ],
)
