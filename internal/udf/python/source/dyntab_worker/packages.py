"""Checks a PACKAGES clause against what the interpreter has installed."""

from __future__ import annotations

import importlib.metadata
import importlib.util
import operator
import re
import sys

from dyntab_worker.errors import ContractError

_BUILT_IN = "snowflake-snowpark-python"
_CONDA_NAMES = {"pytorch": "torch", "py-xgboost": "xgboost", "opencv": "cv2"}
_REQUIREMENT = re.compile(r"\s*([\w.-]+)\s*(?:\[.*\])?(.*)")
_CONSTRAINT = re.compile(r"\s*(==|=|!=|<=|>=|<|>|~=)\s*(\d+(?:\.\d+)*)(?:\.?\*)?\s*")
_ORDERS = {"<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge}


def check(requirement: str) -> None:
    parsed = _REQUIREMENT.fullmatch(requirement)
    if not parsed:
        raise ContractError(f"'{requirement}' is not the name of a package")
    name, constraints = parsed[1], parsed[2].strip()
    if name.lower().replace("_", "-") == _BUILT_IN:
        return
    version = _installed_version(_CONDA_NAMES.get(name.lower(), name))
    if version is None:
        raise ContractError(f"package {name} is not installed for {sys.executable}")
    if constraints not in ("", "==*") and not all(_holds(c, version, requirement) for c in constraints.split(",")):
        raise ContractError(f"package {requirement.strip()} is not installed for {sys.executable}, which has version {version}")


def _installed_version(name: str) -> str | None:
    importlib.invalidate_caches()
    try:
        return importlib.metadata.version(name)
    except importlib.metadata.PackageNotFoundError:
        return "unknown" if "." not in name and importlib.util.find_spec(name.replace("-", "_")) else None


def _holds(constraint: str, version: str, requirement: str) -> bool:
    parsed = _CONSTRAINT.fullmatch(constraint)
    if not parsed:
        raise ContractError(f"cannot read the version in package '{requirement}'")
    comparison, wanted = parsed[1], _numbers(parsed[2])
    found = _numbers(version)
    found += [0] * (len(wanted) - len(found))
    if comparison in _ORDERS:
        return bool(_ORDERS[comparison](found, wanted + [0] * (len(found) - len(wanted))))
    if comparison == "~=":
        return found >= wanted and found[: len(wanted) - 1] == wanted[:-1]
    return (found[: len(wanted)] == wanted) != (comparison == "!=")


def _numbers(version: str) -> list[int]:
    release = re.match(r"\d+(\.\d+)*", version)
    return [int(part) for part in release[0].split(".")] if release else []
