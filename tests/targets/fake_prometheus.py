"""Answers as a Prometheus behind a gateway might. It prints its port; the path and the query say how to behave."""
import http.server
import json
import time
import urllib.parse

MIB = 1 << 20
busy_replies = [503, 429]


def series(query, start, end, step):
    """A service that gains 1 MiB a minute from 100 MiB."""
    def values(curve, first=start, last=end):
        times = [start + i * step for i in range(int((end - start) / step) + 1)]
        return [[t, repr(curve(t))] for t in times if first <= t <= last]

    def size(age):
        return (100 + age / 60) * MIB

    middle = (start + end) / 2
    late = end - 2 * step
    if query.startswith("timestamp"):
        return [{"metric": {"job": "api"}, "values": values(lambda t: t)}]
    if "start_time" in query:  # The exporter starts again, two steps before the end.
        return [{"metric": {"job": "api"}, "values": values(lambda t: start if t < late else late)}]
    if query == "process_resident_memory_bytes":  # So does the service.
        return [{"metric": {"job": "api"}, "values": values(lambda t: size(t - (start if t < late else late)))}]
    if query == "sum by (pod) (bytes)":  # The last sample of the old pod is repeated for five minutes.
        return [{"metric": {"pod": "old"}, "values": values(lambda t: size(min(t, middle) - start), last=middle + 300)},
                {"metric": {"pod": "new"}, "values": values(lambda t: size(t - middle), first=middle + step)}]
    return [{"metric": {"job": "api"}, "values": values(lambda t: size(t - start))}]


class Handler(http.server.BaseHTTPRequestHandler):
    def reply(self, status, result=(), warnings=()):
        self.send_response(status)
        self.send_header("Location", "/open/api/v1/query_range")
        self.end_headers()
        self.wfile.write(json.dumps({"status": "success", "warnings": warnings,
                                     "data": {"resultType": "matrix", "result": result}}).encode())

    def do_GET(self):
        url = urllib.parse.urlparse(self.path)
        asked = dict(urllib.parse.parse_qsl(url.query))
        prefix = url.path.removesuffix("/api/v1/query_range")
        if "slow" in self.path:
            time.sleep(30)
        if prefix == "":
            token = self.headers.get("Authorization")
            result = [{"metric": {}, "values": [[10, "1000"], [20, "NaN"], [30, "3000"]]}]
            return self.reply(200 if token == "Bearer s3cret" else 401, result, [f"partial data for {token}"])
        tenant = self.headers.get("X-Scope-OrgID")
        status = {"/open": 200, "/moved": 302, "/mimir": 200 if tenant == "t3nant" else 401}.get(prefix, 404)
        if prefix == "/busy":
            status = busy_replies.pop() if busy_replies else 200
        result = series(asked["query"], *(float(asked[name]) for name in ("start", "end", "step")))
        self.reply(status, result, [f"slow tenant {tenant}"] if tenant else [])


server = http.server.ThreadingHTTPServer(("127.0.0.1", 0), Handler)
print(server.server_port, flush=True)
server.serve_forever()
