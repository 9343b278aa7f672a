"""A web shop that leaks, for Tidemark's tutorial. It serves its own visitors on loopback for 30 s, and then exits."""
import itertools
import threading
import time
from http.client import HTTPConnection
from http.server import BaseHTTPRequestHandler, HTTPServer
from urllib.parse import urlsplit

PAGES: dict[str, bytes] = {}


def render(product: str) -> bytes:
    reviews = "".join(f"<li>Review {n} of {product}: five stars</li>" for n in range(200))
    return f"<h1>{product}</h1><ul>{reviews}</ul>".encode()


class Shop(BaseHTTPRequestHandler):
    def do_GET(self) -> None:
        product = urlsplit(self.path).path
        key = self.path
        if key not in PAGES:
            PAGES[key] = render(product)
        self.send_response(200)
        self.end_headers()
        self.wfile.write(PAGES[key])

    def log_message(self, format: str, *args: object) -> None:
        pass


def visit(port: int, seconds: float) -> None:
    """Asks for twenty products in turn, by links that carry a visitor's number."""
    end = time.monotonic() + seconds
    for visitor in itertools.takewhile(lambda _: time.monotonic() < end, itertools.count()):
        connection = HTTPConnection("127.0.0.1", port)
        connection.request("GET", f"/products/{visitor % 20}?visitor={visitor}")
        connection.getresponse().read()
        connection.close()
        time.sleep(0.02)


if __name__ == "__main__":
    server = HTTPServer(("127.0.0.1", 0), Shop)
    threading.Thread(target=server.serve_forever, daemon=True).start()
    visit(server.server_port, seconds=30)
