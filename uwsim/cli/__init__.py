"""The `uwsim` command."""
