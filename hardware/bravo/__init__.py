"""The Reach Bravo 7: its wire protocol, its links, and a driver that keeps it safe."""
