"""Help the humans of a support community answer the right person first."""

import sys
from types import ModuleType

import lazy_loader

# The public names are in __init__.pyi. Each is imported on first use, so that `heedful --help` waits for none.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)


class _Package(ModuleType):
    @property
    def __version__(self) -> str:
        from importlib.metadata import version  # slow to import

        return version("heedful")

    def __setattr__(self, name: str, value: object) -> None:
        """`heedful.traits` and `heedful.portrait` stay functions when the folders of those names are imported."""
        if not (name in __all__ and isinstance(value, ModuleType)):
            super().__setattr__(name, value)


sys.modules[__name__].__class__ = _Package
