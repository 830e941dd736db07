"""Puts dsh-bridle into a DSH profile, checks it and takes it out."""
