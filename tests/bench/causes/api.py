"""A small API with one middleware. Some of its clients still ask for a retired path."""
import asyncio
import os
import time

from aiohttp import ClientSession, web


@web.middleware
async def stamp(request, handler):
    response = await handler(request)
    response.headers["X-Served-By"] = "api"
    return response


async def item(request):
    return web.json_response({"id": request.match_info["id"]})


async def main():
    app = web.Application(middlewares=[stamp])
    app.router.add_get("/v2/items/{id}", item)
    runner = web.AppRunner(app, access_log=None)
    await runner.setup()
    await web.TCPSite(runner, "127.0.0.1", 0).start()
    base = "http://127.0.0.1:%d" % runner.addresses[0][1]
    end, n = time.monotonic() + float(os.environ["SECS"]), 0
    async with ClientSession() as client:
        while time.monotonic() < end:
            for version in ("v2", "v1"):
                n += 1
                async with client.get(f"{base}/{version}/items/{n}") as r:
                    await r.read()
            await asyncio.sleep(0.05)
    await runner.cleanup()


asyncio.run(main())
