"""One window for each data folder: a second launch hands its files to the first."""

import hashlib
import json
import time
from pathlib import Path

from PySide6.QtCore import QLockFile, QObject, Signal
from PySide6.QtNetwork import QLocalServer, QLocalSocket
from shiboken6 import delete

from core.errors import CitewellError

WAIT_SECONDS = 8  # The first may still be starting, or closing.


class Instance(QObject):
    handed = Signal(str, list)  # A library, and files or addresses to add to it.

    def __init__(self, folder: Path) -> None:
        super().__init__()
        self._name = f"citewell-{hashlib.sha256(bytes(folder)).hexdigest()[:20]}"
        self._lock = QLockFile(str(folder / "window.lock"))
        self._lock.setStaleLockTime(0)
        self._server = QLocalServer(self)
        self._server.setSocketOptions(QLocalServer.SocketOption.UserAccessOption)
        self._server.newConnection.connect(self._accept)

    def claim(self, library: str, locations: list[str]) -> bool:
        """Become the first instance, or hand over to it and return False."""
        deadline = time.monotonic() + WAIT_SECONDS
        while not self._lock.tryLock(50) and self._lock.error() == QLockFile.LockError.LockFailedError:
            socket = QLocalSocket()
            socket.connectToServer(self._name)
            if socket.waitForConnected(200):
                socket.write(json.dumps([library, locations]).encode() + b"\n")
                while socket.bytesToWrite() and socket.waitForBytesWritten(1000 * WAIT_SECONDS):
                    pass
                return False
            if time.monotonic() > deadline:
                raise CitewellError("Citewell is already open but does not respond; close it and try again.")
        QLocalServer.removeServer(self._name)  # A crash may have left it.
        self._server.listen(self._name)
        return True

    def release(self) -> None:
        self._server.close()
        self._lock.unlock()

    def _accept(self) -> None:
        socket = self._server.nextPendingConnection()
        while not socket.canReadLine() and socket.waitForReadyRead(1000):  # It writes as soon as it connects.
            pass
        line = bytes(socket.readLine().data())
        delete(socket)
        if line.endswith(b"\n"):
            self.handed.emit(*json.loads(line))
