"""A network between a client and its servers, which a test can cut, stall and delay."""

import asyncio
from contextlib import suppress
from itertools import cycle


class Relay:
    """Given several clients of servers, it sends each new connection to the next server."""

    def __init__(self, *clients):
        self.delay = 0.0  # seconds, for each piece in each direction
        self.lost = 0  # replies that `lose_reply_to` has dropped
        self._ports = cycle(client.base_url.port for client in clients)
        self._state = "up"
        self._losing = None
        self._links = set()

    async def __aenter__(self):
        self._server = await asyncio.start_server(self._connect, "127.0.0.1", 0)
        self.url = f"http://127.0.0.1:{self._server.sockets[0].getsockname()[1]}"
        return self

    async def __aexit__(self, *_):
        self._server.close()
        self.cut()
        while self._links:
            await asyncio.sleep(0.01)

    def cut(self):
        """Closes every connection, and each new one."""
        self._state = "cut"
        for link in self._links:
            link.close()

    def stall(self):
        """Packets stop with no close. The connections that this catches never work again."""
        self._state = "stalled"
        for link in self._links:
            link.is_dead = True

    def restore(self):
        self._state, self.delay = "up", 0.0

    def lose_reply_to(self, words, *, after=b"", then_cut=False):
        """Lets the next request with these words in, and closes when its reply holds `after`."""
        self._losing = words, after, then_cut

    async def _connect(self, reader, writer):
        link = _Link(writer, is_dead=self._state == "stalled")
        self._links.add(link)
        try:
            with suppress(OSError):
                if self._state != "cut":
                    replies, server = await asyncio.open_connection("127.0.0.1", next(self._ports))
                    link.writers.append(server)
                    if not writer.is_closing():
                        await asyncio.gather(
                            self._pump(link, reader, server, self._on_request),
                            self._pump(link, replies, writer, self._on_reply),
                        )
        finally:
            link.close()
            self._links.discard(link)

    async def _pump(self, link, reader, writer, inspect):
        with suppress(OSError):
            while data := await reader.read(2**16):
                await asyncio.sleep(self.delay)
                inspect(link, data)
                if not (link.is_dead or writer.is_closing()):
                    writer.write(data)
        if not link.is_dead:
            link.close()

    def _on_request(self, link, data):
        if self._losing and self._losing[0] in data and not link.is_dead:
            link.losing, self._losing = self._losing[1:], None

    def _on_reply(self, link, data):
        if link.losing and link.losing[0] in data:
            (_, then_cut), link.losing = link.losing, None
            self.lost += 1
            self.cut() if then_cut else link.close()


class _Link:
    def __init__(self, writer, is_dead):
        self.writers, self.is_dead, self.losing = [writer], is_dead, None

    def close(self):
        for writer in self.writers:
            writer.transport.abort()
