"""Labelled pictures of objects under water, and the formats that training tools read."""
