"""The tools that talk to the sites: client.py get URL, or client.py post with the call on standard input."""

import json
import sys
from urllib.error import HTTPError
from urllib.parse import urlencode
from urllib.request import HTTPRedirectHandler, build_opener


class StayPut(HTTPRedirectHandler):
    """A grant bounds the URL that a tool is given. A tool that followed redirects would get round it."""

    def redirect_request(self, *_: object, **__: object) -> None:
        return None


def send(url: str, body: bytes | None = None) -> None:
    if not url.startswith(("http://", "https://")):
        sys.exit("The URL must start with http:// or https://")
    try:
        with build_opener(StayPut).open(url, body) as response:
            sys.stdout.buffer.write(response.read())
    except HTTPError as error:
        sys.exit(f"HTTP {error.code}: {error.read().decode(errors='replace')}")


if sys.argv[1] == "get":
    send(sys.argv[2])
else:
    call = json.load(sys.stdin)
    send(call["url"], urlencode(call["fields"]).encode())
