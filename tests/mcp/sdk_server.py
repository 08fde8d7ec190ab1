"""A server on the official Python SDK, with a result of each shape that it makes."""

from mcp.server.mcpserver import Image, MCPServer
from pydantic import BaseModel

server = MCPServer("shapes")


class Point(BaseModel):
    x: int


@server.tool()
def number() -> int:
    return 7


@server.tool()
def words() -> list[str]:
    return ["a", "1"]


@server.tool()
def points() -> list[Point]:
    return [Point(x=1), Point(x=2)]


@server.tool()
def untyped(count: int):
    return [{"x": x} for x in range(count)]


@server.tool()
def nothing() -> None:
    return None


@server.tool()
def picture() -> Image:
    return Image(data=b"\x89PNG", format="png")


@server.resource("note://{name}")
def note(name: str) -> str:
    return f"About {name}"


server.run()
