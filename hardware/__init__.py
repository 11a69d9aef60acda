"""The real side of the robot interface. No driver is written yet."""
