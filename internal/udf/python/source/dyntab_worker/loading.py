"""Runs the body of a routine, and finds its handler."""

from __future__ import annotations

import functools
import importlib
import importlib.util
import linecache
import os
import sys
import textwrap
from importlib.machinery import ModuleSpec
from types import ModuleType
from typing import Any

from dyntab_worker.channel import Header
from dyntab_worker.errors import BODY, ContractError

# Stored states of aggregates name their classes by this module, so it must never change.
MODULE = "_udf_code"


class Routine:
    """A definition, with the module that its body makes."""

    def __init__(self, definition: Header) -> None:
        self.definition = definition
        self.module = ModuleType(MODULE)
        body: str = definition["body"]
        first_line = next((line for line in body.splitlines() if line.strip() and not line.lstrip().startswith("#")), "")
        self._body = textwrap.dedent(body) if first_line[:1].isspace() else body

    def activate(self) -> None:
        """Makes this the body that pickle and tracebacks see."""
        sys.modules[MODULE] = self.module
        linecache.cache[BODY] = (len(self._body), None, self._body.splitlines(keepends=True), BODY)

    @functools.cached_property
    def handler(self) -> Any:
        exec(compile(self._body, BODY, "exec", dont_inherit=True), vars(self.module))
        name: str = self.definition["handler"]
        first, *rest = name.split(".")
        if first in vars(self.module):
            found = functools.reduce(lambda owner, part: getattr(owner, part, None), rest, vars(self.module)[first])
        else:
            module, _, member = name.rpartition(".")
            found = getattr(importlib.import_module(module), member, None) if module else None
        if found is None:
            similar = [other for other in vars(self.module) if other.lower() == name.lower()]
            raise ContractError(f"handler '{name}' is not defined" + (f"; did you mean '{similar[0]}'?" if similar else ""))
        if not callable(found):
            raise ContractError(f"handler '{name}' is neither a function nor a class")
        return getattr(found, "_dyntab_handler", found)


def prepare_imports(folder: str | None) -> None:
    """Makes the files of an IMPORTS clause importable."""
    sys.meta_path.insert(0, _LibraryDefaults())
    if folder:
        sys._xoptions["snowflake_import_directory"] = folder + os.sep
        archives = [name for name in sorted(os.listdir(folder)) if name.endswith((".zip", ".whl"))]
        sys.path[:0] = [folder, *(os.path.join(folder, name) for name in archives)]


class _LibraryDefaults:
    """Adjusts a library as soon as a handler has imported it."""

    def __init__(self) -> None:
        self._waiting = {"joblib", "cloudpickle", "joblib.externals.cloudpickle"}

    def find_spec(self, name: str, path: object, target: object = None) -> ModuleSpec | None:
        if name not in self._waiting:
            return None
        self._waiting.remove(name)
        spec = importlib.util.find_spec(name)
        self._waiting.add(name)
        if spec and spec.loader:
            execute = spec.loader.exec_module

            def execute_and_adjust(module: ModuleType) -> None:
                execute(module)
                _adjust(module)

            spec.loader.exec_module = execute_and_adjust  # type: ignore[method-assign]
        return spec


def _adjust(library: ModuleType) -> None:
    if library.__name__ == "joblib":  # Threads are its default in Snowflake too, and only they can share the session.
        library.register_parallel_backend("threading", library.parallel.ThreadingBackend, make_default=True)
    elif hasattr(library, "register_pickle_by_value"):  # No other process can import the body.
        library.register_pickle_by_value(sys.modules[MODULE])
