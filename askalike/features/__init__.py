"""The methods of `Collection`, one family to a module."""
