"""Files: atomic writes, the cache folder and video."""
