"""The pieces that a simulated world is put together from."""
