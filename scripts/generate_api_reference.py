"""Generate docs/api.md from the docstrings of the names that the three packages export.

    python scripts/generate_api_reference.py [--check]

A class lists the Args, the Attributes and the methods that it inherits from this project's base
classes. Those of scikit-learn and Lightning are left to their own documentation.
"""

import argparse
import inspect
import re
import sys
from annotationlib import Format
from collections.abc import Callable, Iterable, Iterator
from functools import cached_property
from importlib import import_module
from pathlib import Path
from typing import Any

from docstring_parser import Docstring
from docstring_parser.google import GoogleParser, Section, SectionType

from sdp.base import Step
from training.serialization.registry import PACKAGES

OUTPUT_PATH = Path(__file__).resolve().parents[1] / "docs" / "api.md"
INTRODUCTION = """\
# API reference

`make docs` generates this page from the docstrings; do not edit it. [Python](python.md) has
examples. Estimators also have scikit-learn's inherited methods, such as `get_params`, and the
[hooks of `Step`](architecture.md#contracts)."""
_DOCTEST_BLOCK = re.compile(r"^>>> .*(?:\n.+)*", re.MULTILINE)
_PARSER = GoogleParser()
_PARSER.add_section(Section("Keyword Args", "param", SectionType.MULTIPLE))

type Descriptions = dict[str, str]


def parse_docstring(text: str | None) -> Docstring:
    """Parse a Google-style docstring, which may be missing."""
    return _PARSER.parse(text or "")


def join_lines(text: str | None) -> str:
    """Return ``text`` on one line."""
    return " ".join((text or "").split())


def get_descriptions(docstring: Docstring, section: str) -> Descriptions:
    """Return the entries of the section ``param`` or ``attribute``, by name."""
    return {
        entry.arg_name.lstrip("*"): join_lines(entry.description)
        for entry in docstring.params
        if entry.args[0] == section
    }


def merge_descriptions(docstrings: list[Docstring], section: str) -> Descriptions:
    """Return the entries of ``section`` in all ``docstrings``. The first for each name is used."""
    merged: Descriptions = {}
    for docstring in docstrings:
        for name, description in get_descriptions(docstring, section).items():
            merged.setdefault(name, description)
    return merged


def get_signature(function: Callable[..., Any]) -> inspect.Signature:
    """Return the signature without ``self``, with its annotations as text."""
    signature = inspect.signature(function, annotation_format=Format.STRING)
    parameters = [item for item in signature.parameters.values() if item.name != "self"]
    return signature.replace(parameters=parameters)


def is_defined_in_project(value: Any) -> bool:
    """Return whether a class or a function is defined in one of ``PACKAGES``."""
    return value.__module__.partition(".")[0] in PACKAGES


def list_project_bases(documented_class: type) -> list[type]:
    """Return the class and its bases from this project, in method resolution order."""
    return [base for base in documented_class.__mro__ if is_defined_in_project(base)]


def format_table(header: list[str], rows: Iterable[list[str]]) -> Iterator[str]:
    """Yield a Markdown table, unless there are no ``rows``."""
    lines = [" | ".join(cell.replace("|", r"\|") for cell in row) for row in rows]
    if lines:
        lines = [" | ".join(header), " | ".join("---" for _ in header), *lines]
        yield "\n".join(f"| {line} |" for line in lines)


def format_call(name: str, signature: inspect.Signature) -> str:
    """Return a call with the parameters' names and defaults, without annotations."""
    parameters = [item.replace(annotation=item.empty) for item in signature.parameters.values()]
    return f"{name}{inspect.Signature(parameters)}"


def format_parameters(signature: inspect.Signature, descriptions: Descriptions) -> Iterator[str]:
    """Yield the table of the parameters in ``signature``."""
    rows = []
    for name, parameter in signature.parameters.items():
        prefix = "**" if parameter.kind == parameter.VAR_KEYWORD else ""
        annotation = "" if parameter.annotation is parameter.empty else f"`{parameter.annotation}`"
        default = "" if parameter.default is parameter.empty else f"`{parameter.default!r}`"
        rows.append([f"`{prefix}{name}`", annotation, default, descriptions.get(name, "")])
    yield from format_table(["Parameter", "Type", "Default", "Description"], rows)


def format_summary(docstring: Docstring) -> Iterator[str]:
    """Yield the text before the sections and the examples, with doctests as code blocks."""
    examples = [example.description for example in docstring.examples]
    for text in (docstring.short_description, docstring.long_description, *examples):
        if text:
            yield _DOCTEST_BLOCK.sub(r"```pycon\n\g<0>\n```", text)


def format_results(docstring: Docstring) -> Iterator[str]:
    """Yield the Returns and the Raises sections."""
    if docstring.returns:
        yield f"Returns: {join_lines(docstring.returns.description)}"
    for error in docstring.raises:
        yield f"Raises `{error.type_name}`: {join_lines(error.description)}"


def format_function(function: Callable[..., Any]) -> Iterator[str]:
    """Yield the paragraphs of an exported function."""
    docstring = parse_docstring(function.__doc__)
    signature = get_signature(function)
    descriptions = get_descriptions(docstring, "param")
    yield from format_summary(docstring)
    yield from format_parameters(signature, descriptions)
    keywords = [
        [f"`{name}`", description]
        for name, description in descriptions.items()
        if name not in signature.parameters
    ]
    yield from format_table(["Keyword", "Description"], keywords)
    yield from format_results(docstring)


def format_method(name: str, method: Callable[..., Any], docstring: Docstring) -> str:
    """Return a method as a list item, with its arguments and results nested in it."""
    summary = join_lines(docstring.description)
    arguments = [f"`{key}`: {text}" for key, text in get_descriptions(docstring, "param").items()]
    details = [f"  - {detail}" for detail in (*arguments, *format_results(docstring))]
    return "\n".join([f"- `{format_call(name, get_signature(method))}`: {summary}", *details])


def iterate_members(documented_class: type) -> Iterator[tuple[str, Any, Docstring]]:
    """Yield each public method and property that has a docstring in this project."""
    seen_names = set(dir(Step)) - {"get_params", "set_params"}
    for base in list_project_bases(documented_class):
        for name in base.__dict__:
            if name.startswith("_") or name in seen_names:
                continue
            member = getattr(base, name)
            is_method = inspect.isroutine(member) and not isinstance(member, cached_property)
            if is_method and not is_defined_in_project(member):
                continue
            if (is_method or isinstance(member, property | cached_property)) and member.__doc__:
                seen_names.add(name)
                yield name, member, parse_docstring(member.__doc__)


def format_class(documented_class: type) -> Iterator[str]:
    """Yield the paragraphs of an exported class, with what it inherits."""
    docstrings = [parse_docstring(base.__doc__) for base in list_project_bases(documented_class)]
    attributes = merge_descriptions(docstrings, "attribute")
    arguments = merge_descriptions(docstrings, "param")
    yield from format_summary(docstrings[0])
    if arguments:
        yield from format_parameters(get_signature(documented_class), attributes | arguments)
    methods = []
    for name, member, docstring in iterate_members(documented_class):
        if isinstance(member, property | cached_property):
            attributes.setdefault(name, join_lines(docstring.description))
        else:
            methods.append(format_method(name, member, docstring))
    rows = [[f"`{name}`", description] for name, description in attributes.items()]
    yield from format_table(["Attribute", "Description"], rows)
    if methods:
        yield "Methods:"
        yield "\n".join(methods)


def format_package(package_name: str) -> Iterator[str]:
    """Yield the section of a package: an index, and then each exported name."""
    package = import_module(package_name)
    names = sorted(package.__all__, key=str.lower)
    yield f"## {package_name}"
    yield ", ".join(f"[`{name}`](#{package_name}{name.lower()})" for name in names)
    for name in names:
        value = getattr(package, name)
        yield f"### {package_name}.{name}"
        yield from format_class(value) if inspect.isclass(value) else format_function(value)


def generate_reference() -> str:
    """Return the text of docs/api.md."""
    paragraphs = [paragraph for name in PACKAGES for paragraph in format_package(name)]
    return "\n\n".join([INTRODUCTION, *paragraphs]) + "\n"


def main() -> None:
    """Write the reference or, with ``--check``, exit with status 1 if it is stale."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--check", action="store_true", help="compare instead of writing")
    options = parser.parse_args()
    reference = generate_reference()
    if not options.check:
        OUTPUT_PATH.write_text(reference, encoding="utf-8", newline="\n")
    elif not OUTPUT_PATH.exists() or OUTPUT_PATH.read_text(encoding="utf-8") != reference:
        sys.exit(f"{OUTPUT_PATH} is stale. Run `make docs`.")


if __name__ == "__main__":
    main()
