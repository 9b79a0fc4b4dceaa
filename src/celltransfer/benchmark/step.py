"""The entry point that the workflow's scripts share."""

import json
import sys
from collections.abc import Callable

from celltransfer.errors import InputError


def run_step(step: Callable[..., object]) -> None:
    """Call `step` with the keywords in the process's JSON arguments."""
    keywords = {name: value for argument in sys.argv[1:] for name, value in json.loads(argument).items()}
    try:
        step(**keywords)
    except InputError as error:
        print(f"Error: {error}", file=sys.stderr)
        sys.exit(2)
