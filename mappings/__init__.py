"""What is stored, and the contracts that the other packages share."""
