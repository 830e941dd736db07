"""Reads calls and results for facts, shape and cues. Apart from the stream rule, nothing else reads their text."""
