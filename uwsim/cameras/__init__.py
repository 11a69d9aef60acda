"""Camera models: lenses, ports and image sensors."""
