"""Runs a copy of a profile in the real host, and names the plugins that slow it."""
