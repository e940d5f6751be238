"""Public names keep working in every later release, so `public-names.txt` may only grow."""

import inspect
from dataclasses import fields
from pathlib import Path

import click

import corpusmill
from corpusmill import plugins
from corpusmill.pipeline.settings import every_section
from tests.support.python_reference import PUBLIC_MEMBERS
from tests.support.reference_pages import commands

PROMISED = Path(__file__).parent / "formats" / "public-names.txt"


def python_names():
    for module in (corpusmill, plugins):
        for name in module.__all__:
            path, value = f"{module.__name__}.{name}", getattr(module, name)
            yield from with_parameters(path, value)
            if inspect.isclass(value):
                for member in public_members(value):
                    yield from with_parameters(f"{path}.{member}", getattr(value, member, None))


def with_parameters(path, value):
    """A parameter that can be given by position is listed with that too."""
    yield f"python {path}"
    if inspect.isfunction(value) and value.__name__ != "<lambda>":  # not a field's default
        parameters = [p for p in inspect.signature(value).parameters.values() if p.name != "self"]
        for position, parameter in enumerate(parameters):
            if parameter.kind in (parameter.POSITIONAL_OR_KEYWORD, parameter.KEYWORD_ONLY):
                yield f"python {path}({parameter.name}=)"
            if parameter.kind is parameter.POSITIONAL_OR_KEYWORD:
                yield f"python {path}({position}: {parameter.name})"


def public_members(kind):
    """The fields, methods and properties that the Python reference shows."""
    own = [base for base in kind.__mro__ if base.__module__.startswith("corpusmill")]
    members = {name for base in own for name in inspect.get_annotations(base)}
    members |= {
        name for base in own for name, value in vars(base).items() if hasattr(value, "__get__")
    }
    if kind.__name__ in PUBLIC_MEMBERS:
        return members & set(PUBLIC_MEMBERS[kind.__name__].split())
    return {name for name in members if not name.startswith("_")}


def command_names():
    for path, command in commands():
        yield f"command {path}"
        for option in command.params:
            if isinstance(option, click.Option) and not option.hidden:
                for spelling in (*option.opts, *option.secondary_opts):
                    yield f"command {path} {spelling}"
            if isinstance(option.type, click.Choice):
                for choice in option.type.choices:
                    yield f"command {path} {option.opts[0]}={choice}"


def setting_names():
    for section in every_section():
        for key in fields(section):
            yield f"setting {section.section_name}.{key.name}"


def public_names():
    return {*python_names(), *command_names(), *setting_names()}


def promised_names():
    return set(PROMISED.read_text().splitlines())


def test_no_promised_name_is_gone():
    assert sorted(promised_names() - public_names()) == [], "keep each, beside its successor"


def test_every_public_name_is_promised():
    new = sorted(public_names() - promised_names())
    assert new == [], "to promise them, run `python -m tests.test_public_names`"


if __name__ == "__main__":
    PROMISED.write_text("".join(f"{name}\n" for name in sorted(promised_names() | public_names())))
