// A server on the official SDK that speaks only 2026-07-28.    usage: sdk_server.cjs [http]
const { McpServer, createMcpHandler, fromJsonSchema } = require("@modelcontextprotocol/server");

function make() {
  const server = new McpServer({ name: "test", version: "1" });
  const properties = { place: { type: "string", "x-mcp-header": "Place" } };
  server.registerTool("greet", { inputSchema: fromJsonSchema({ type: "object", properties }) }, ({ place }) => ({
    content: [{ type: "text", text: `Hello, ${place}` }],
  }));
  return server;
}

if (process.argv[2] === "http") {
  const handler = createMcpHandler(make, { legacy: "reject" });
  const listener = require("http").createServer(async (request, response) => {
    const body = Buffer.concat(await request.toArray());
    const { method, headers } = request;
    const reply = await handler.fetch(new Request("http://127.0.0.1/mcp", { method, headers, body }));
    response.writeHead(reply.status, Object.fromEntries(reply.headers));
    response.end(Buffer.from(await reply.arrayBuffer()));
  });
  listener.listen(0, "127.0.0.1", () => console.log(`http://127.0.0.1:${listener.address().port}/mcp`));
} else {
  require("@modelcontextprotocol/server/stdio").serveStdio(make, { legacy: "reject" });
}
