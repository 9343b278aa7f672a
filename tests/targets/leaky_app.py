"""A WSGI application that keeps 256 KiB of every request, and answers with its PID."""
import os

remembered = []


def app(environ, start_response):
    remembered.append(b"x" * 256 * 1024)
    start_response("200 OK", [("Content-Type", "text/plain")])
    return [str(os.getpid()).encode()]
