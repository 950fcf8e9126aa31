import os
import threading

import pytest

os.environ["QT_QPA_PLATFORM"] = "offscreen"

from tests.ui.driver import Driver
from ui import theme


@pytest.fixture(scope="session")
def themed(qapp):
    theme.follow_system(qapp)
    return qapp


@pytest.fixture
def user(qtbot, themed, engine, monkeypatch, tmp_path):
    """Opens the window on the real engine, and fails the test if a worker outlives it."""
    monkeypatch.setattr("ui.workspace.POLL_MILLISECONDS", 30)
    monkeypatch.setattr("ui.upkeep.SCAN_SECONDS", 0.05)
    monkeypatch.setattr("ui.upkeep.on_battery", lambda: False)
    # Chroma only speeds up large libraries, and starting it would double these tests' time.
    monkeypatch.setattr(engine.library.index, "catch_up", lambda cancel: iter(()))
    driver = Driver(qtbot, engine, tmp_path)
    yield driver
    driver.window.close()
    assert driver.window.ended_cleanly
    assert not [thread for thread in threading.enumerate() if thread.name.startswith("citewell-")]
    driver.window.deleteLater()
