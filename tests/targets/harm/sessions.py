"""Keeps 2 MB a second under keys that are secrets, beside a password, until it has kept 6 MB."""
import time

SESSIONS = {"tok-9fQ2xL7mZp4Rk8vB1nT6": [], "ann.lee@example.invalid": [], "tenants": []}


def handle():
    password = "opensesame"
    for blocks in SESSIONS.values():
        blocks.append(bytearray(7000))  # KEPT
    return password, "utf-8", "guests"


for _ in range(300):
    handle()
    time.sleep(0.01)
