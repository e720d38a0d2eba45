"""A TCP proxy on loopback that behaves like a poor link."""

import asyncio
import contextlib
import random
import threading
from urllib.parse import urlsplit

ONE_WAY_S = 0.075
JITTER_S = 0.02
#: Each direction stalls by itself, on average this often, and for this long.
STALL_EVERY_S = 15
STALL_S = (0.3, 1.0)


async def _deliver(queue, writer):
    """Write each piece of data when it is due. An empty one closes the connection."""
    while True:
        due_s, data = await queue.get()
        if not data:
            writer.close()
            return
        await asyncio.sleep(due_s - asyncio.get_running_loop().time())
        writer.write(data)


async def _forward(reader, writer, rng):
    loop = asyncio.get_running_loop()
    queue = asyncio.Queue()
    delivery = asyncio.create_task(_deliver(queue, writer))
    next_stall_s = loop.time() + rng.expovariate(1 / STALL_EVERY_S)
    due_s = 0
    with contextlib.suppress(OSError):
        while data := await reader.read(2**16):
            due_s = max(due_s, loop.time() + ONE_WAY_S + rng.uniform(0, JITTER_S))
            if loop.time() > next_stall_s:
                due_s += rng.uniform(*STALL_S)
                next_stall_s = due_s + rng.expovariate(1 / STALL_EVERY_S)
            queue.put_nowait((due_s, data))
    queue.put_nowait((0, b""))
    await delivery


def lagging(link, seed=0):
    """Returns `link` by way of a proxy that lasts as long as this process. `seed` sets its lag."""
    parts = urlsplit(link)
    rng = random.Random(seed)
    loop = asyncio.new_event_loop()

    async def relay(reader, writer):
        far_reader, far_writer = await asyncio.open_connection(parts.hostname, parts.port)
        upstream = _forward(reader, far_writer, random.Random(rng.random()))
        downstream = _forward(far_reader, writer, random.Random(rng.random()))
        await asyncio.gather(upstream, downstream)

    server = loop.run_until_complete(asyncio.start_server(relay, "127.0.0.1", 0))
    threading.Thread(target=loop.run_forever, daemon=True).start()
    return parts._replace(netloc=f"127.0.0.1:{server.sockets[0].getsockname()[1]}").geturl()
