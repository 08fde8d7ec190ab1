"""Runs a shell command beside a DNS server, a web server and a proxy, in a network namespace that leads nowhere else.

Started by `unshare --net --mount`, with the command and then the namespaces that it must have left.
Prints the command's output, and then the names that DNS was asked for.
"""

import http.server
import os
import socket
import subprocess
import sys
import threading
from pathlib import Path

from company_proxy import CompanyProxy

ADDRESSES = {"public": "11.0.0.1", "own": "11.0.1.1", "private": "10.0.0.1"}
asked = set()


def serve_names(server):
    while True:
        query, client = server.recvfrom(512)
        question = query[12 : query.index(0, 12) + 5]
        name = question[1 : 1 + question[0]].decode()
        asked.add(name)
        found = name in ADDRESSES and question[-3] == 1
        head = query[:2] + bytes([0x81, 0x80, 0, 1, 0, found, 0, 0, 0, 0])
        record = b"\xc0\x0c\0\1\0\1\0\0\0\0\0\4" + socket.inet_aton(ADDRESSES[name]) if found else b""
        server.sendto(head + question + record, client)


for kind in ("net", "mnt"):
    assert os.readlink(f"/proc/self/ns/{kind}") not in sys.argv[2:], "this must not change the machine's own"
Path("resolv.conf").write_text("nameserver 127.0.0.1\n")
Path("page").write_text("reached\n")
subprocess.run(["mount", "--bind", "resolv.conf", "/etc/resolv.conf"], check=True)
steps = f"""link set lo up
route add local {ADDRESSES["public"]} dev lo
route add local {ADDRESSES["private"]} dev lo
address add {ADDRESSES["own"]} dev lo"""
subprocess.run(["ip", "-batch", "-"], input=steps, text=True, check=True)

names = socket.socket(type=socket.SOCK_DGRAM)
names.bind(("127.0.0.1", 53))
web = http.server.HTTPServer(("127.0.0.1", 80), http.server.SimpleHTTPRequestHandler, bind_and_activate=False)
web.socket.bind(("", 80))
web.server_activate()
company_proxy = CompanyProxy(8080, web.server_address[1])
threading.Thread(target=serve_names, args=(names,), daemon=True).start()
threading.Thread(target=web.serve_forever, daemon=True).start()
threading.Thread(target=company_proxy.serve, daemon=True).start()
subprocess.run(sys.argv[1], shell=True)
print("asked:", *sorted(asked))
