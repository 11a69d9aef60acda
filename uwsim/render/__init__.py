"""The underwater renderer: a CPU rasteriser with per-pixel light paths."""
