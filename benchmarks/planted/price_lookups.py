"""Fetches prices over HTTP in threads, from a server of its own; the time goes on slow replies."""

import json
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from http.client import HTTPConnection
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


class Prices(BaseHTTPRequestHandler):
    def do_GET(self) -> None:
        time.sleep(0.04)
        self.send_response(200)
        self.end_headers()
        self.wfile.write(json.dumps({"price": int(self.path[1:]) * 1.5}).encode())

    def log_message(self, format: str, *args: object) -> None:
        pass


def fetch(product: int) -> float:
    connection = HTTPConnection("127.0.0.1", server.server_port, timeout=10)
    try:
        connection.request("GET", f"/{product}")
        return json.load(connection.getresponse())["price"]
    finally:
        connection.close()


with ThreadingHTTPServer(("127.0.0.1", 0), Prices) as server:
    threading.Thread(target=server.serve_forever, args=(0.05,), daemon=True).start()
    with ThreadPoolExecutor(int(sys.argv[1])) as executor:
        print(sum(executor.map(fetch, range(128))))
    server.shutdown()
