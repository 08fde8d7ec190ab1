"""Runs a command in the network namespace that `unshare` has just made.

usage: namespace.py DESCRIPTOR PORT,PORT... COMMAND...

It listens there on each port of loopback, and sends the listeners to the test over the descriptor.
"""

import os
import socket
import subprocess
import sys

descriptor, ports, *command = sys.argv[1:]
subprocess.run(["ip", "link", "set", "lo", "up"], check=True, env={"PATH": "/usr/sbin:/usr/bin:/sbin:/bin"})
listeners = [socket.create_server(("127.0.0.1", int(port))) for port in ports.split(",") if port]
with socket.socket(fileno=int(descriptor)) as test:
    socket.send_fds(test, [b"!"], [listener.fileno() for listener in listeners])
os.execvp(command[0], command)
