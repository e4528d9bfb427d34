import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import requests


class Service(BaseHTTPRequestHandler):
    def do_GET(self):
        time.sleep(0.08)
        self.send_response_only(204)
        self.end_headers()


def fetch(number):
    return requests.get(f"http://127.0.0.1:{server.server_port}/{number}", proxies={"http": ""}).status_code


server = ThreadingHTTPServer(("127.0.0.1", 0), Service)
threading.Thread(target=server.serve_forever, daemon=True).start()
with ThreadPoolExecutor(int(sys.argv[1])) as pool:
    print(set(pool.map(fetch, range(60))))
