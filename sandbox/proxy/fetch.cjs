// Preloaded into Node inside a sandbox: sends `fetch` through the proxy, in versions that ignore the proxy
// variables. It is a convenience and no protection, since the sandbox has no other way out.
"use strict";

const DISPATCHER = Symbol.for("undici.globalDispatcher.1");

function openTunnel(host, port, done) {
  const proxy = new URL(process.env.HTTPS_PROXY);
  const path = `${host.includes(":") ? `[${host}]` : host}:${port}`;
  require("http")
    .request({ host: proxy.hostname, port: proxy.port, method: "CONNECT", path, agent: false })
    .once("error", done)
    .once("connect", (response, socket) => {
      if (response.statusCode === 200) return done(null, socket);
      socket.destroy();
      done(new Error(response.statusMessage));
    })
    .end();
}

function connect({ hostname, port, protocol, servername }, done) {
  const secure = protocol === "https:";
  const host = hostname.replace(/^\[|\]$/g, "");
  const number = Number(port) || (secure ? 443 : 80);
  const ready = (socket, event, next) =>
    socket.once("error", next).once(event, () => next(null, socket.off("error", next)));
  const opened = (error, socket) => {
    if (error || !secure) return done(error, socket);
    const name = servername || (require("net").isIP(host) ? undefined : host);
    ready(require("tls").connect({ socket, host, servername: name }), "secureConnect", done);
  };
  if ((process.env.NO_PROXY || "").split(",").includes(host)) {
    ready(require("net").connect(number, host), "connect", opened);
  } else {
    openTunnel(host, number, opened);
  }
}

const plainFetch = globalThis.fetch;
if (plainFetch && !process.allowedNodeEnvironmentFlags.has("--use-env-proxy")) {
  let routed = false;
  globalThis.fetch = function fetch(...request) {
    if (!routed) {
      routed = true;
      new Headers(); // loads the HTTP client, and with it the default dispatcher
      const Agent = globalThis[DISPATCHER].constructor;
      if (Agent.name === "Agent") globalThis[DISPATCHER] = new Agent({ connect });
    }
    return plainFetch(...request);
  };
}
