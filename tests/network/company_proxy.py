"""An HTTP proxy on loopback that sends everything to one local port, and logs to company.log."""

import base64
import re
import socket
import threading
from pathlib import Path


class CompanyProxy:
    def __init__(self, port, destination):
        self.listener, self.destination = socket.create_server(("127.0.0.1", port)), destination

    def serve(self):
        while True:
            threading.Thread(target=self.answer, args=self.listener.accept()[:1], daemon=True).start()

    def answer(self, client):
        head = client.recv(65536).decode()
        method, target = head.split()[:2]
        login = re.search(r"Proxy-Authorization: Basic (\S+)", head)
        with Path("company.log").open("a") as log:
            print(method, target, base64.b64decode(login[1]).decode() if login else "", file=log)
        if method == "CONNECT":
            client.sendall(b"HTTP/1.1 200 OK\r\n\r\n")
            head = client.recv(65536).decode()
        with client, socket.create_connection(("127.0.0.1", self.destination)) as server:
            server.sendall(re.sub(r"http://[^/]*", "", head, count=1).encode())
            client.sendall(server.makefile("rb").read())
