"""Where a bundle starts: it undoes what freezing changed, and runs the ordinary program."""

import os
import sys

from app.main import main


def restore_library_paths() -> None:
    """The system's programs must not load the bundle's libraries. This process has read these already."""
    del os.environ["QT_PLUGIN_PATH"], os.environ["QML2_IMPORT_PATH"], os.environ["LD_LIBRARY_PATH"]
    if original := os.environ.pop("LD_LIBRARY_PATH_ORIG", ""):
        os.environ["LD_LIBRARY_PATH"] = original
    os.environ["PYINSTALLER_RESET_ENVIRONMENT"] = "1"  # Our own children then set them again.


if sys.platform == "linux":
    restore_library_paths()
if not sys.stdout:  # Windows gives a windowed program no streams.
    sys.stdout = sys.stderr = open(os.devnull, "w", encoding="utf-8")  # noqa: PTH123, SIM115
sys.exit(main())
