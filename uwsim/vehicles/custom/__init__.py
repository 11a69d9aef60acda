"""A user's own vehicle, from a YAML file and a mesh or an MJCF file."""
