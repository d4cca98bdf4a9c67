"""An uploaded file, on disk for as long as a reader needs it."""

import re
import shutil
import sys
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import get_args

from starlette.datastructures import UploadFile

from heedful.console.errors import Refused, StoreUnavailable
from heedful.console.store.engine import Store
from heedful.console.web.visit import Visit
from heedful.errors import InputError
from heedful.readers.options import DateOrder, ReadOptions

_FOLDER = "uploads"
_UNSAFE = re.compile(r"[^\w .()-]|^(?=(con|prn|aux|nul|com\d|lpt\d) *(\.|$))", re.IGNORECASE)  # or a device on Windows


@contextmanager
def uploaded(visit: Visit) -> Iterator[Path]:
    """It keeps its name, by which readers know its format and messages name it."""
    file = visit.form.get("file")
    if not isinstance(file, UploadFile) or not file.filename:
        raise Refused("no_file")
    with ExitStack() as cleanup:
        try:
            (uploads := visit.store.folder / _FOLDER).mkdir(exist_ok=True)
            folder = Path(cleanup.enter_context(tempfile.TemporaryDirectory(dir=uploads)))
            path = folder / _safe_name(file.filename)
            with path.open("wb") as copy:
                shutil.copyfileobj(file.file, copy)
        except OSError as error:
            raise StoreUnavailable(error.strerror) from None
        try:
            yield path
        except InputError as error:
            raise InputError(str(error).replace(str(path), path.name)) from None


def _safe_name(name: str) -> str:
    encoding = sys.getfilesystemencoding()
    return _UNSAFE.sub("_", name.encode(encoding, "replace").decode(encoding)[-60:].strip(". ")) or "upload"


def read_options(visit: Visit) -> ReadOptions:
    """The form's stand-ins for --column, --encoding and --date-order, which the readers' messages name."""
    pairs = [
        line.strip().removeprefix("--column").partition("=")
        for line in visit.text("columns").splitlines()
        if line.strip()
    ]
    if not all(field.strip() and name.strip() for field, _, name in pairs):
        raise InputError("Give each column on a line of its own, as in text=Body.")
    order = visit.choice("date_order", get_args(DateOrder)) if visit.text("date_order") else None
    columns = {field.strip(): name.strip() for field, _, name in pairs}
    return ReadOptions(columns, visit.text("encoding").strip() or None, order)


def clear_uploads(store: Store) -> None:
    """What a killed server left behind would outlast an erasure."""
    shutil.rmtree(store.folder / _FOLDER, ignore_errors=True)
