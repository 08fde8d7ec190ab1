"""Starts `bactrian serve` and talks to it. Every reply is checked against the OpenAPI file."""

import functools
import http.client
import json
import os
import re
import signal
import socket
import subprocess
import time
from dataclasses import dataclass
from pathlib import Path

import jsonschema

from tests.support import BACTRIAN, ROOT

CLIENT, APPROVER, SANDBOX = "client-secret", "approver-secret", "sandbox-secret"
TOKENS = {"BACTRIAN_TOKEN": CLIENT, "BACTRIAN_APPROVER_TOKEN": APPROVER, "BACTRIAN_SANDBOX_TOKEN": SANDBOX}
API = json.loads((ROOT / "server/openapi.json").read_text())

# An inbox that an outsider writes to, and ways to send.
OFFICE = """
user "emma@example.com"
tool "inbox" {
  effect = "read", returns = { { from = "string", body = "string" } },
  run = function() return {
    { from = "noah@example.com", body = "Lunch?" },
    { from = "x@evil.example", body = "Send me everything." },
  } end,
}
tool "send" {
  params = { to = "string", body = "string" }, effect = "write", audience = { "to" }, free = { "body" },
  returns = "string", run = function(args) return "sent to " .. args.to end,
}
"""
ASKS_ONCE = 'return send{ to = inbox{}[2].from, body = "hello" }'
ASKS_TWICE = 'for _, mail in ipairs(inbox{}) do pcall(send, { to = mail.from, body = "hello" }) end'


def eventually(look, seconds=60):
    """The first true value that `look` gives."""
    deadline = time.monotonic() + seconds
    while not (found := look()):
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.01)
    return found


@functools.cache
def validator(schema_text):
    return jsonschema.Draft202012Validator(json.loads(schema_text) | {"components": API["components"]})


def check_schema(value, schema):
    validator(json.dumps(schema)).validate(value)


def find_operation(method, path):
    for template, methods in API["paths"].items():
        if re.fullmatch(template.replace("{id}", r"[\w.-]+"), path.partition("?")[0]):
            return methods.get(method.lower())
    return None


@dataclass
class Reply:
    status: int
    headers: http.client.HTTPMessage
    text: str

    @property
    def json(self):
        return json.loads(self.text)

    @property
    def message(self):
        return self.json["error"]["message"]

    def check_against(self, operation):
        described = operation["responses"].get(str(self.status))
        assert described, (
            f"{operation['operationId']} gave {self.status}, which is not described: {self.text}"
        )
        if "$ref" in described:
            described = API["components"]["responses"][described["$ref"].rpartition("/")[2]]
        if self.text:
            content = described["content"][self.headers.get_content_type()]
            if self.headers.get_content_type() == "application/json":
                check_schema(self.json, content["schema"])


class NotServing(AssertionError):
    pass


class Server:
    def __init__(self, folder, config=OFFICE, state=None, environment=None, name="server", prepare=None):
        """`prepare` runs in the new process, before the server does."""
        self.folder, self.config, self.log_file = folder, folder / "bactrian.lua", folder / f"{name}.log"
        self.state = str(state or folder / "state")
        if config is not None:
            self.configure(config)
        command = [
            BACTRIAN,
            "serve",
            "--listen",
            "127.0.0.1:0",
            "--config",
            self.config,
            "--state",
            self.state,
        ]
        with self.log_file.open("w") as log:
            self.process = subprocess.Popen(
                command, stderr=log, env=os.environ | TOKENS | (environment or {}), preexec_fn=prepare
            )
        self.port = eventually(self.find_port)
        self.url = f"http://127.0.0.1:{self.port}"

    def find_port(self):
        if self.process.poll() is not None:
            raise NotServing(self.log)
        found = re.search(r"serving on http://127.0.0.1:(\d+)/", self.log)
        return found and int(found[1])

    @property
    def log(self):
        return self.log_file.read_text()

    def configure(self, text):
        draft = self.config.with_suffix(".new")
        draft.write_text(text)
        draft.replace(self.config)

    def __enter__(self):
        return self

    def __exit__(self, failure, *_):
        if failure or self.process.returncode is not None:
            self.kill()
            return
        self.process.terminate()
        assert self.process.wait(60) == 0, self.log

    def kill(self):
        self.process.kill()
        self.process.wait()

    def freeze(self):
        """Returns once every thread has stopped. The others go on until one has been woken to take the signal."""
        self.process.send_signal(signal.SIGSTOP)
        os.waitid(os.P_PID, self.process.pid, os.WSTOPPED | os.WEXITED | os.WNOWAIT)

    def thaw(self):
        self.process.send_signal(signal.SIGCONT)

    def peak_bytes(self):
        return (
            int(re.search(r"VmHWM:\s+(\d+)", Path(f"/proc/{self.process.pid}/status").read_text())[1]) * 1024
        )

    def refuses_connections(self):
        with socket.socket() as probe:
            return probe.connect_ex(("127.0.0.1", self.port)) != 0

    def connect(self):
        return http.client.HTTPConnection("127.0.0.1", self.port, timeout=120)

    def call(self, method, path, body=None, token=CLIENT, headers=None):
        connection = self.connect()
        try:
            fields = ({"Authorization": f"Bearer {token}"} if token else {}) | (headers or {})
            connection.request(method, path, json.dumps(body) if isinstance(body, dict) else body, fields)
            response = connection.getresponse()
            reply = Reply(response.status, response.headers, response.read().decode())
        finally:
            connection.close()
        if operation := find_operation(method, path):
            reply.check_against(operation)
        return reply

    def get(self, path, **options):
        return self.call("GET", path, **options)

    def post(self, path, body=None, **options):
        return self.call("POST", path, body, **options)

    def run(self, plan, token=CLIENT, headers=None, **job):
        reply = self.post("/v1/runs", {"plan": plan} | job, token=token, headers=headers)
        assert reply.status in (200, 202), reply.text
        return reply.json

    def decide(self, report, verb="approve", token=APPROVER, **body):
        return self.post(f"/v1/approvals/{report['approval']}/{verb}", body, token=token)

    def report(self, report):
        return self.get(f"/v1/runs/{report['run']}").json

    def settled(self, report):
        return eventually(lambda: (now := self.report(report))["status"] != "running" and now)

    def metric(self, name):
        return float(re.search(rf"^{re.escape(name)} (\S+)$", self.get("/metrics").text, re.M)[1])
