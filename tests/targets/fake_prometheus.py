"""Answers as a Prometheus behind a gateway might. It prints its port; the query says how to behave."""
import http.server
import json
import time


class Handler(http.server.BaseHTTPRequestHandler):
    def do_GET(self):
        if "slow" in self.path:
            time.sleep(30)
        token = self.headers.get("Authorization")
        self.send_response(200 if token == "Bearer s3cret" else 401)
        self.end_headers()
        result = [{"metric": {}, "values": [[10, "1000"], [20, "NaN"], [30, "3000"]]}]
        self.wfile.write(json.dumps({"status": "success", "warnings": [f"partial data for {token}"],
                                     "data": {"resultType": "matrix", "result": result}}).encode())


server = http.server.ThreadingHTTPServer(("127.0.0.1", 0), Handler)
print(server.server_port, flush=True)
server.serve_forever()
