"""The compiled module, and the program behind the `neume` command."""
