"""Signs in to a shop, and then reads the stock of each article. The shop runs in the same process."""
import asyncio
import os
import time
import uuid

from aiohttp import ClientSession, web


async def sign_in(request):
    response = web.Response()
    response.set_cookie("user", "buyer")
    return response


async def stock(request):
    return web.json_response({"article": request.match_info["article"], "left": 3})


async def open_shop():
    app = web.Application()
    app.router.add_post("/sign-in", sign_in)
    app.router.add_get("/articles/{article}/variants/{variant}/stores/{store}/stock", stock)
    runner = web.AppRunner(app, access_log=None)
    await runner.setup()
    await web.TCPSite(runner, "127.0.0.1", 0).start()
    return runner


async def stock_of(client, article):
    async with client.get(f"/articles/{article}/variants/1/stores/7/stock") as response:
        return (await response.json())["left"]


async def main():
    shop = await open_shop()
    end = time.monotonic() + float(os.environ["SECS"])
    async with ClientSession(f"http://localhost:{shop.addresses[0][1]}") as client:
        async with client.post("/sign-in") as response:
            await response.read()
        while time.monotonic() < end:
            for _ in range(6):
                await stock_of(client, uuid.uuid4())
            await asyncio.sleep(0.05)
    await shop.cleanup()


asyncio.run(main())
