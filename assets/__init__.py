"""Data files that ship with uwsim."""

from pathlib import Path

ASSETS = Path(__file__).parent
