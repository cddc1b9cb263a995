"""Starts a worker. The engine passes this text to `python -c`, and the other modules down a pipe."""

from __future__ import annotations

import importlib.machinery
import json
import os
import sys
from types import ModuleType

REQUESTS, REPLIES, LIFELINE = 3, 4, 5


class EmbeddedModules:
    """Imports modules from memory, so that a killed engine leaves no files behind."""

    def __init__(self, sources: dict[str, str]) -> None:
        self.sources = sources

    def find_spec(self, name: str, *_: object) -> importlib.machinery.ModuleSpec | None:
        stem = name.replace(".", "/")
        for path, is_package in ((stem + ".py", False), (stem + "/__init__.py", True)):
            if path in self.sources:
                return importlib.machinery.ModuleSpec(name, self, origin=path, is_package=is_package)  # type: ignore[arg-type]
        return None

    def create_module(self, _: object) -> None:
        return None

    def exec_module(self, module: ModuleType) -> None:
        assert module.__spec__ and module.__spec__.origin
        path = module.__spec__.origin
        exec(compile(self.sources[path], f"<dyntab>/{path}", "exec", dont_inherit=True), vars(module))


def main() -> None:
    if sys.version_info < (3, 10):  # noqa: UP036
        sys.exit("Python 3.10 or later is needed, and this is " + sys.version.split()[0])
    if sys.path[0] == "":  # The engine's working directory is no place to import from.
        del sys.path[0]
    for descriptor in (REQUESTS, REPLIES, LIFELINE):
        os.set_inheritable(descriptor, False)
    with open(REQUESTS, "rb") as requests, open(REPLIES, "wb") as replies:
        sys.meta_path.insert(0, EmbeddedModules(json.loads(requests.readline())))
        from dyntab_worker import lifeline, server

        lifeline.hold(LIFELINE)
        server.serve(requests, replies)


if __name__ == "__main__":
    main()
