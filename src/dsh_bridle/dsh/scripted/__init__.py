"""Runs the real host against a scripted model, with no key and no network."""
