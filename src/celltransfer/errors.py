"""The errors that users see as one message rather than a traceback."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from difflib import get_close_matches
from itertools import islice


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


def examples(names: Iterable[object], count: int = 5) -> str:
    """The first few names, for a message."""
    shown = [repr(str(name)[:60]) for name in islice(names, count + 1)]
    return ", ".join(shown[:count]) + (", ..." if len(shown) > count else "")


@contextmanager
def reading(path: object, kind: str) -> Iterator[None]:
    """Report whatever a format's reader raises for a damaged or foreign file as one message."""
    try:
        yield
    except (InputError, MemoryError):
        raise
    except UnicodeDecodeError as error:
        raise InputError(f"{path} is not UTF-8 text. Save it as 'CSV UTF-8'.") from error
    except Exception as error:
        cause = error.strerror if isinstance(error, OSError) and error.strerror else error
        raise InputError(f"{path} cannot be read as {kind}: {' '.join(str(cause).split())[:300]}") from error
