class BridleError(Exception):
    """A fault that the user can mend. The message names the cause, and the command line prints it alone."""
