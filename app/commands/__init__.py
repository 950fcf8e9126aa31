"""The command line. Each module registers its own commands."""
