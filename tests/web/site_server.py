"""A web site on loopback that answers conditional requests."""

import zlib

from tests.support.loopback import LoopbackServer


class Site(LoopbackServer):
    """`pages` maps a path to HTML, or to (status, headers, body). None stalls."""

    def __init__(self):
        super().__init__()
        self.pages = {}

    def answer(self, request, connection):
        page = self.pages.get(request.path, (404, {}, b""))
        if page is None:
            return connection.stall()
        if isinstance(page, str):
            tag = f'"{zlib.crc32(page.encode())}"'
            status = 304 if request.headers.get("if-none-match") == tag else 200
            page = (status, {"content-type": "text/html", "etag": tag}, page.encode() * (status == 200))
        status, headers, body = page
        return connection.whole(status, body, {name.lower(): value for name, value in headers.items()})
