"""What the emulator copies into a folder for a driver to import."""
