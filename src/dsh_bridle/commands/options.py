"""Flags that several commands take."""

import click

profile_option = click.option(
    "--profile",
    metavar="NAME",
    help="The DSH profile. Default: one that has dsh-bridle, else the first there is of desktop, web and the others.",
)
