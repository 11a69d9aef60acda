"""The guided check before a dive."""
