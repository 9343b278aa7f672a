"""A TLS service that notes the session id of every request in its access log."""
import os
import socket
import ssl
import threading
import time


def serve(listener, context):
    connection = context.wrap_socket(listener.accept()[0], server_side=True)
    while connection.recv(100):
        connection.sendall(describe(connection))


def describe(connection):
    return b"session " + connection.session.id.hex().encode()


def main():
    server = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    server.load_cert_chain("cert.pem", "key.pem")
    listener = socket.create_server(("127.0.0.1", 0))
    threading.Thread(target=serve, args=(listener, server), daemon=True).start()
    client = ssl.create_default_context(cafile="cert.pem")
    connection = client.wrap_socket(socket.create_connection(listener.getsockname()), server_hostname="localhost")
    end = time.monotonic() + float(os.environ["SECS"])
    while time.monotonic() < end:
        for _ in range(6):
            connection.sendall(b"GET")
            connection.recv(200)
        time.sleep(0.05)


main()
