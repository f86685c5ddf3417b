"""A numba cache that notices edits in the files a kernel depends on.

numba stamps a cached function with its own file alone, so a caller would keep running the old
code of an edited callee.
"""

import hashlib
import re
import sys
import sysconfig
from functools import cache
from importlib.util import resolve_name
from pathlib import Path
from typing import Any

from numba.core.caching import FunctionCache

# Top-level imports only: nothing imported inside a function can be a kernel's global.
_IMPORT = re.compile(r"^(?:from ([\w.]+) import (\([^)]*\)|.*)|import (.*))", re.MULTILINE)
_INSTALLED = tuple(sysconfig.get_path(name) for name in ("stdlib", "purelib", "platlib"))


class DependencyCache(FunctionCache):
    def __init__(self, function: Any) -> None:
        super().__init__(function)
        self._cache_file._source_stamp = source_digest(function.__module__)


@cache
def source_digest(module: str) -> str:
    """Hash a module and all it imports, in turn, from Jounce or from the user's own code."""
    packages = ("jounce", module.partition(".")[0])
    sources: dict[str, str] = {}
    pending = [module]
    while pending:
        name = pending.pop()
        file = getattr(sys.modules.get(name), "__file__", None) or ""
        followed = name.partition(".")[0] in packages or not file.startswith(_INSTALLED)
        if followed and file.endswith(".py") and name not in sources:
            sources[name], imported = _read(name, file)
            pending += imported
    return hashlib.sha256(repr(sorted(sources.items())).encode()).hexdigest()


@cache
def _read(module: str, file: str) -> tuple[str, list[str]]:
    """Return the hash of a module's source, and every name that may be a module it imports."""
    source = Path(file).read_text(encoding="utf-8")
    imported = []
    for origin, members, plain in _IMPORT.findall(source):
        imported += re.findall(r"[\w.]+", plain)
        if origin:
            origin = resolve_name(origin, sys.modules[module].__package__)
            imported += [origin, *(f"{origin}.{name}" for name in re.findall(r"\w+", members))]
    return hashlib.sha256(source.encode()).hexdigest(), imported
