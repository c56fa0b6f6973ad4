"""`help()` tells of everything that a user can pass or read, and shows an example."""

import dataclasses
import inspect
import re

import pytest

import senbiki as sb

PUBLIC = {name: getattr(sb, name) for name in sb.__all__}
CLASSES = {name: kind for name, kind in PUBLIC.items() if dataclasses.is_dataclass(kind)}
VERBS = {name: verb for name, verb in PUBLIC.items() if inspect.isfunction(verb)}
METHODS = {
    f"{name}.{part}": method
    for name, kind in CLASSES.items()
    for part, method in inspect.getmembers(kind, inspect.isfunction)
    if part[0] != "_" and method.__module__.startswith("senbiki")
}


def listed(docstring, section):
    found = re.search(rf"^{section}\n-+\n(.*?)(\n\n\w[\w ]*\n-+\n|\Z)", docstring, re.M | re.S)
    entries = re.findall(r"^(\S.*?)(?: : .*)?$", found[1], re.M) if found else []
    return {name.lstrip("*") for entry in entries for name in entry.split(", ")}


@pytest.mark.parametrize("name", VERBS)
def test_every_parameter_is_described(name):
    verb = VERBS[name]
    assert listed(inspect.getdoc(verb), "Parameters") == set(inspect.signature(verb).parameters)


@pytest.mark.parametrize("name", METHODS)
def test_every_method_tells_of_its_parameters(name):
    _, *parameters = inspect.signature(METHODS[name]).parameters
    words = re.findall(r"\w+", inspect.getdoc(METHODS[name]) or "")
    assert set(parameters) <= set(words)


@pytest.mark.parametrize("name", CLASSES)
def test_every_attribute_is_described(name):
    kind = CLASSES[name]
    shown = {field.name for field in dataclasses.fields(kind)} | set(dir(kind))
    shown = {part for part in shown if part[0] != "_" and not callable(getattr(kind, part, None))}
    docstrings = [inspect.getdoc(base) or "" for base in kind.__mro__]
    assert shown == set().union(*(listed(docstring, "Attributes") for docstring in docstrings))


@pytest.mark.parametrize("name", PUBLIC)
def test_there_is_an_example(name):
    assert "Examples\n--------\n>>> " in inspect.getdoc(PUBLIC[name])
