"""The real host and a scripted model, without and with dsh-bridle."""
