"""The subcommands: their flags and what they print. Nothing but these modules and `cli` imports click."""
