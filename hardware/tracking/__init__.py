"""Following the ROV with fixed cameras."""
