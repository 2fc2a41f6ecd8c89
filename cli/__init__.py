"""The `ener` command."""
