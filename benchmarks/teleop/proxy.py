"""A TCP proxy on loopback that behaves like a poor link."""

import asyncio
import contextlib
import random
import threading
from urllib.parse import urlsplit

ONE_WAY_S, JITTER_S = 0.075, 0.02
#: Each direction stalls by itself, on average this often, and for this long.
STALL_EVERY_S, STALL_S = 15, (0.3, 1.0)


async def _carry(reader, writer, rng):
    loop, queue = asyncio.get_running_loop(), asyncio.Queue()

    async def deliver():
        while (parcel := await queue.get())[1]:
            await asyncio.sleep(parcel[0] - loop.time())
            writer.write(parcel[1])
        writer.close()

    delivery, stall_at, due = (
        asyncio.create_task(deliver()),
        loop.time() + rng.expovariate(1 / STALL_EVERY_S),
        0,
    )
    with contextlib.suppress(OSError):
        while data := await reader.read(2**16):
            due = max(due, loop.time() + ONE_WAY_S + rng.uniform(0, JITTER_S))
            if loop.time() > stall_at:
                due += rng.uniform(*STALL_S)
                stall_at = due + rng.expovariate(1 / STALL_EVERY_S)
            queue.put_nowait((due, data))
    queue.put_nowait((0, b""))
    await delivery


def lagging(link, seed=0):
    """The same link, by way of a proxy that lasts as long as this process."""
    parts, rng, loop = urlsplit(link), random.Random(seed), asyncio.new_event_loop()

    async def relay(reader, writer):
        far_reader, far_writer = await asyncio.open_connection(parts.hostname, parts.port)
        up, down = (random.Random(rng.random()) for _ in range(2))
        await asyncio.gather(_carry(reader, far_writer, up), _carry(far_reader, writer, down))

    server = loop.run_until_complete(asyncio.start_server(relay, "127.0.0.1", 0))
    threading.Thread(target=loop.run_forever, daemon=True).start()
    return parts._replace(netloc=f"127.0.0.1:{server.sockets[0].getsockname()[1]}").geturl()
