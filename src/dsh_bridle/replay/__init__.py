"""Runs the engine over logs, and shows the outcome as text, JSON or HTML."""
