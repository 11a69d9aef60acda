"""The site file, which describes a user's lab."""

from uwsim.site.lab import Site
from uwsim.site.loading import load_site

__all__ = ["Site", "load_site"]
