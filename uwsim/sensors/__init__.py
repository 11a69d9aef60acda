"""Instruments other than cameras: their noise, bias, rate and delay."""
