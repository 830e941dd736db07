"""Reads the host's session logs, and recorded runs of other harnesses, into engine events."""
