"""The site file, which describes a user's lab."""

from uwsim.site.lab import MAX_LATENCY, Site
from uwsim.site.loading import load_site

__all__ = ["MAX_LATENCY", "Site", "load_site"]
