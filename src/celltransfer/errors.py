"""The errors that users see as one message rather than a traceback."""

from collections.abc import Iterable
from difflib import get_close_matches


class InputError(ValueError):
    """A file, table or setting cannot be used as given."""


class MethodUnavailable(InputError):
    """A method cannot run here: its package is missing, or the data lack something it needs."""


def unknown_name(kind: str, name: object, known: Iterable[object]) -> InputError:
    """The error for a mistyped name, with the nearest right one."""
    by_lower_case = {str(candidate).lower(): str(candidate) for candidate in known}
    nearest = get_close_matches(str(name).lower(), by_lower_case, n=1, cutoff=0.5)
    hint = f" Did you mean {by_lower_case[nearest[0]]!r}?" if nearest else ""
    choices = list(by_lower_case.values())
    listed = ", ".join(choices[:30]) + (", ..." if len(choices) > 30 else "")
    return InputError(f"Unknown {kind} {name!r}.{hint} Available: {listed or 'none'}.")
