"""Optional dependencies."""

from importlib import import_module
from typing import Any

from basketry.errors import BasketryError


def import_extra(module: str, package: str) -> Any:
    try:
        return import_module(module)
    except ImportError as error:
        raise BasketryError(
            f"this needs {package}. Install it with: pip install {package}"
        ) from error
