"""Scripts for an agent's steps, and a project in which to run them."""

from support.project import OFFICE, Project

END = {"result": "end"}
TOOLS = (
    OFFICE
    + """
function quiet(name, spec) spec.run = spec.run or function() end; tool(name)(spec) end
quiet("file_away", { params = { id = "string", folder = "string?" }, effect = "write" })
quiet("tag", { params = { ids = { "string" } }, effect = "write" })
quiet("gather", { params = { guests = { "string" } }, effect = "write", audience = { "guests" } })
quiet("login", { params = { url = "string", form = "any" }, effect = "write", audience = "public",
  run = function(args) return args.form end })
quiet("read", { params = { path = "string" }, effect = "read", run = function(args) return args.path end })
quiet("people", { returns = { "string" }, effect = "read", trusted = true,
  run = function() return { "ben@example.com", "cy@example.com", "x", "y" } end })
"""
)


def call(tool, **args):
    return {"tool": tool, "args": args}


def step(*calls):
    return {"calls": list(calls)}


def steps(*calls):
    """One step for each call, and then a result."""
    return [*map(step, calls), END]


class Office(Project):
    def __init__(self, folder, models):
        super().__init__(folder, models.config() + TOOLS)
        self.models = models

    def agent(self, options, answers, *words, task="Do it", before=""):
        self.models.answers = answers
        return self.exec(f'{before}\nreturn llm.agent("{task}", {{ {options} }})', *words)

    def approve(self, report, *words):
        return self.json("approve", report["approval"], *words)

    def granted(self, options, answers, **more):
        """Runs an agent whose wide grants are approved."""
        report = self.agent(options, answers, **more)
        assert report["calls"][-1]["tool"] == "grant", report
        return self.approve(report)

    @property
    def told(self):
        """All that the agent was last shown."""
        return self.models.reader_requests[-1].text
