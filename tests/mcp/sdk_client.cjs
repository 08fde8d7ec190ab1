// Drives our server with an official client, and prints what it was told.
// usage: sdk_client.cjs 1|2 PLAN (URL | COMMAND...)
const [major, plan, target, ...args] = process.argv.slice(2);

async function connect() {
  const about = { name: "test", version: "1" };
  const old = major === "1";
  const from = (path, otherwise) => require(`@modelcontextprotocol/${old ? `sdk/client/${path}.js` : otherwise}`);
  const { Client } = from("index", "client");
  const client = new Client(about, old ? {} : { versionNegotiation: { mode: { pin: "2026-07-28" } } });
  const requestInit = { headers: { Authorization: `Bearer ${process.env.BACTRIAN_MCP_TOKEN}` } };
  await client.connect(
    target.startsWith("http")
      ? new (from("streamableHttp", "client").StreamableHTTPClientTransport)(new URL(target), { requestInit })
      : new (from("stdio", "client/stdio").StdioClientTransport)({ command: target, args, env: process.env }),
  );
  return client;
}

connect().then(async (client) => {
  const { tools } = await client.listTools();
  const guide = await client.callTool({ name: "guide", arguments: {} });
  const checked = await client.callTool({ name: "check", arguments: { plan: "nonsense{}" } });
  const ran = await client.callTool({ name: "exec", arguments: { plan } });
  console.log(JSON.stringify({ tools: tools.map((tool) => tool.name), guide, checked, ran }));
  await client.close();
});
