"""ask.py SOCKET KEY [PAGE]: sends standard input, if any, as the reply, and prints the relay's next prompt."""

import json
import select
import socket
import sys


def main() -> None:
    if len(sys.argv) not in (3, 4) or not "".join(["0", *sys.argv[3:]]).isdigit():
        sys.exit(__doc__)
    has_input = not sys.stdin.isatty() and select.select([sys.stdin], [], [], 0.5)[0]
    reply = sys.stdin.read().strip() if has_input else ""
    request = {"key": sys.argv[2], "reply": reply, "page": int(sys.argv[3]) if sys.argv[3:] else 1}
    with socket.socket(socket.AF_UNIX) as relay:
        relay.connect(sys.argv[1])
        relay.sendall(json.dumps(request).encode() + b"\n")
        said = relay.makefile(encoding="utf-8").read()
    if not said:
        sys.exit("The relay failed; its log says why.")
    print(said)


if __name__ == "__main__":
    main()
