"""A folder with a configuration, and the command line run on it."""

import json
import subprocess

from support import BACTRIAN


class Workspace:
    def __init__(self, folder, config=None):
        self.folder, self.state = folder / "my café", folder / "state"
        self.folder.mkdir(exist_ok=True)
        if config is not None:
            self.configure(config)

    def configure(self, config):
        self.write("bactrian.lua", config)

    def write(self, name, content):
        path = self.folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return path

    def read(self, name):
        return (self.folder / name).read_bytes().decode()

    def words(self, command, *arguments):
        common = ["--config", self.folder / "bactrian.lua", "--state", self.state]
        return [str(word) for word in (BACTRIAN, command, *common, *arguments)]

    def run(self, command, *arguments, **options):
        options = {"input": "", "cwd": self.folder, "capture_output": True, "text": True} | options
        return subprocess.run(self.words(command, *arguments), **options)

    def report(self, command, *arguments):
        done = self.run(command, "--json", *arguments)
        assert done.stdout and "Sanitizer" not in done.stderr, done.stderr
        return json.loads(done.stdout)

    def exec(self, plan, *arguments, **inputs):
        path = self.folder.parent / "plan.lua"
        path.write_text(plan)
        flags = [
            word for name, value in inputs.items() for word in ("--input", f"{name}={json.dumps(value)}")
        ]
        return self.report("exec", path, *flags, *arguments)

    def result(self, plan, *arguments, **inputs):
        report = self.exec(plan, *arguments, **inputs)
        assert report["status"] == "done", report
        return report["result"]

    def error(self, plan, **inputs):
        """The message of the tool error that ends the plan."""
        report = self.exec(plan, **inputs)
        assert report["status"] == "failed" and report["error"]["kind"] == "tool", report
        return report["error"]["message"]

    def trust(self):
        done = self.run("trust")
        assert done.returncode == 0, done.stderr
        return done.stdout + done.stderr
