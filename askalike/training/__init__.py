"""What `train` learns from, and how it judges the result."""
