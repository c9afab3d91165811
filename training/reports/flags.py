"""Translation of the Python parameters in a message to command-line options."""

import ast
import re
import shlex

_PARAMETER = re.compile(r"`(?P<name>[a-z_.]+)(?:=(?P<value>[^`\n]+))?`")
_COLUMN_ROLES = ("sample", "label", "target", "group", "fold", "genus", "claimed")
# The data module's parameters. They are listed, since importing it would load NumPy.
_DATA_PARAMETERS = (
    "labels",
    "pattern",
    "encoding",
    "layout",
    "part",
    "x_unit",
    "y_unit",
    "to",
    "range",
    "splice",
    "average",
    "independent",
    "split",
    "folds",
    "seed",
    "exclude",
)
_COMMAND_PARAMETERS = (
    "method",
    "methods",
    "level",
    "epochs",
    "weights",
    "reference",
    "by_scan",
    "jobs",
    "cluster",
    "by_specimen",
    "each_impact",
    "claimed",
    "new_specimens",
    "lag",
    "gain",
    "arms",
    "image_size",
    "dot_size",
    "case_number",
    "operator",
    "instrument",
    "host",
    "port",
    "dpi",
)
_SDP_FLAGS = {
    **{name: f"--{name.replace('_', '-')}" for name in (*_DATA_PARAMETERS, *_COMMAND_PARAMETERS)},
    **{f"columns.{role}": f"--{role}-column" for role in _COLUMN_ROLES},
    "accelerator": "--device",
}
_LIGHTNING_DATA_PARAMETERS = (
    *_DATA_PARAMETERS,
    *(f"columns.{role}" for role in _COLUMN_ROLES),
    "fold",
)
_LIGHTNING_FLAGS = {
    "weights": "--model.weights",
    "accelerator": "--trainer.accelerator",
    "ckpt_path": "--ckpt_path",
}


def format_flags(text: str, prefix: str = "") -> str:
    """Replace each backticked parameter in ``text`` with its option, if the command has one.

    >>> format_flags("Pass `columns.group` or `splice=(1000, 1800)`.")
    'Pass --group-column or --splice 1000,1800.'

    Args:
        text: A message that names parameters as `x_unit` or `layout='rows'`.
        prefix: Empty for ``sdp``. For ``sdp-lightning``, the data module's key: ``data.``.
    """
    flags = _SDP_FLAGS
    if prefix:
        data_flags = {name: f"--{prefix}{name}" for name in _LIGHTNING_DATA_PARAMETERS}
        flags = data_flags | _LIGHTNING_FLAGS

    def format_match(match: re.Match[str]) -> str:
        flag = flags.get(match["name"])
        if flag is None:
            return match[0]
        if match["value"] is None:
            return flag
        return _format_option(flag, _parse_value(match["value"]), is_lightning=bool(prefix))

    return _PARAMETER.sub(format_match, text)


def _parse_value(text: str) -> object:
    try:
        return ast.literal_eval(text)
    except ValueError, SyntaxError, TypeError:
        return text


def _format_option(flag: str, value: object, is_lightning: bool) -> str:
    if value is True:
        return f"{flag} true" if is_lightning else flag
    if isinstance(value, tuple | list):
        items = ",".join(map(str, value))
        value = f"[{items}]" if is_lightning else items
    if value == "":
        return flag
    return f"{flag} {shlex.quote(str(value))}"
