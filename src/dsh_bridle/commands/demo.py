"""`dsh-bridle demo`."""

import click

from ..demo.text import print_comparison
from ..demo.trial import run_trial
from ..demo.verdict import shortcomings
from ..dsh.scripted.driven import clean_up_on_termination
from ..dsh.scripted.launch import host_command
from ..errors import BridleError
from .display import plain_console, progress


@click.command()
def demo() -> None:
    """Run the real host with a scripted model, without and with dsh-bridle.

    It needs no key and no network, and leaves DSH_HOME alone.
    """
    host_command()  # Refuse before showing any progress.
    clean_up_on_termination()
    with progress() as show:
        stock = run_trial(bridled=False, show=lambda stage: show(f"1/2 The host alone: {stage}"))
        bridled = run_trial(bridled=True, show=lambda stage: show(f"2/2 With dsh-bridle: {stage}"))
    print_comparison(stock, bridled, plain_console())
    if found := list(shortcomings(stock, bridled)):
        raise BridleError("\n".join([f"dsh-bridle did not do its job: {'; '.join(found)}.", *bridled.complaints]))
