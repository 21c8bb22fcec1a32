"""Lists what a program can use of the installed code. At a release, record it:

python -m tests.release.surface > tests/release/COMMIT/surface.json
"""

import inspect
import json
import pkgutil
from importlib import import_module
from importlib.metadata import entry_points

from typer.main import get_command

from consumer.service.metrics import Metrics
from consumer.settings import ServiceSettings
from telescope.cli import build_app


def commands():
    return {
        name: [
            [each.param_type_name, each.required, *each.opts, *each.secondary_opts]
            for each in command.params
        ]
        for name, command in get_command(build_app()).commands.items()
    }


def settings():
    found = {}
    for entry in entry_points(group="telescope.settings"):
        found |= entry.load().model_construct().model_dump(mode="json")
    return found


def metrics():
    collectors = Metrics(ServiceSettings.model_construct()).registry._names_to_collectors
    return {
        name: list(each._labelnames)
        for name, each in collectors.items()
        if name.startswith("telescope_")
    }


def parameters(function):
    """A name ends in `=` if it has a default, and starts with `*` if it cannot go by position."""
    return [
        "*" * (each.kind is not each.POSITIONAL_OR_KEYWORD)
        + name
        + "=" * (each.default is not each.empty)
        for name, each in inspect.signature(function).parameters.items()
    ]


def members(of_class):
    found = dict.fromkeys(getattr(of_class, "__annotations__", ()))
    for name in vars(of_class):
        value = getattr(of_class, name, None)
        found[name] = (
            parameters(value) if inspect.isfunction(value) or inspect.ismethod(value) else None
        )
    return {name: each for name, each in found.items() if name[0] != "_" or name == "__init__"}


def python_names():
    found = {}
    for package in ("telescope", "consumer", "calibrate"):
        for info in pkgutil.walk_packages(import_module(package).__path__, f"{package}."):
            if info.name.endswith("__main__"):
                continue
            module = import_module(info.name)
            found[info.name] = {
                name: members(value) if inspect.isclass(value) else parameters(value)
                for name, value in vars(module).items()
                if callable(value)
                and not name.startswith("_")
                and (inspect.isclass(value) or inspect.isfunction(inspect.unwrap(value)))
                and (value.__module__ == info.name or name in getattr(module, "__all__", ()))
            }
    return found


if __name__ == "__main__":
    parts = commands, settings, metrics, python_names
    lines = {
        part.__name__: ",\n".join(f"  {json.dumps(k)}: {json.dumps(v)}" for k, v in part().items())
        for part in parts
    }
    print("{\n" + ",\n".join(f' "{name}": {{\n{body}\n }}' for name, body in lines.items()) + "\n}")
