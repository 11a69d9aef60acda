"""The simulated side of the robot interface."""
