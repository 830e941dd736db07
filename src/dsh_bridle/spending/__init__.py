"""Prices, and the totals that outlast a process."""
