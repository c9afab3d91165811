"""The errors that a user can fix."""

_MAX_LISTED_PROBLEMS = 200


class InputError(ValueError):
    """Invalid data or parameters. The message names the location and the fix.

    A message names a Python parameter in backticks, as `x_unit` or `layout='rows'`. The commands
    print the corresponding option instead.
    """


class DownloadError(InputError):
    """A file that a method needs could not be downloaded. A blend continues without the method."""


def raise_if_problems(problems: list[str], hint: str) -> None:
    """Raise one ``InputError`` that lists ``problems`` and ends with ``hint``, if there are any."""
    if not problems:
        return
    lines = problems[:_MAX_LISTED_PROBLEMS]
    if len(problems) > len(lines):
        lines.append(f"({len(problems) - len(lines)} more)")
    raise InputError("\n".join([*lines, hint]))
