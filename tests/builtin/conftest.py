import pytest
from support.workspace import Workspace


@pytest.fixture
def read(tmp_path):
    """Gives what a plan reads from a file with some content, and the warnings."""
    space = Workspace(tmp_path, 'files { "." }')

    def read(content, name="thing", **options):
        space.write(name, content)
        more = "".join(f', {key} = "{value}"' for key, value in options.items())
        report = space.exec(f'return files.read{{ path = "{name}"{more} }}')
        assert report["status"] == "done", report["error"]
        return report["result"], " ".join(report["warnings"])

    return read
