"""Getting work onto main and off it again: reviews, reverts and the remote."""
