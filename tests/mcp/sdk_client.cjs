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

// With REQUEST_TIMEOUT_MS the client gives up, and then asks for the run that progress told it of.
async function run(client) {
  let id;
  const request = { name: "exec", arguments: { plan } };
  const options = {
    timeout: Number(process.env.REQUEST_TIMEOUT_MS ?? 60000),
    onprogress: ({ message }) => (id = message.split(" ")[1]),
  };
  try {
    return { ran: await (major === "1" ? client.callTool(request, undefined, options) : client.callTool(request, options)) };
  } catch (error) {
    return { timedOut: error.message, ran: await client.callTool({ name: "result", arguments: { run: id } }) };
  }
}

connect().then(async (client) => {
  const { tools } = await client.listTools();
  const guide = await client.callTool({ name: "guide", arguments: {} });
  const checked = await client.callTool({ name: "check", arguments: { plan: "nonsense{}" } });
  const { ran, timedOut } = await run(client);
  console.log(JSON.stringify({ tools: tools.map((tool) => tool.name), guide, checked, ran, timedOut }));
  await client.close();
});
