"""The adapter from MuJoCo models to the renderer's surfaces, instances and lenses."""
