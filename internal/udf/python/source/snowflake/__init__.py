"""Snowpark for handlers. Other packages under this name that the interpreter has stay importable."""

import pkgutil

__path__ = pkgutil.extend_path(__path__, __name__)
