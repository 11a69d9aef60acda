"""What runs beside the robot's SDK. It imports only the standard library and NumPy, on 3.10."""
