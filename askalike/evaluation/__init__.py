"""How well a collection searches and compares, measured on labelled queries and pairs."""
