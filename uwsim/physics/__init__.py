"""Water physics on MuJoCo's batched engine."""
