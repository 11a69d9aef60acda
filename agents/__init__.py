"""Policies."""

from uwsim.agents.policy import Policy, load_policy

__all__ = ["Policy", "load_policy"]
