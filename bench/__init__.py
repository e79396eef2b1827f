"""Times Neume beside its peers."""
