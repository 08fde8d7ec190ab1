"""An npm registry and a Python index, for `support.loopback.serving`. Each has one package: an MCP server."""

import base64
import hashlib
import io
import json
import sys
import tarfile
import zipfile

from support import ROOT

SERVER = (ROOT / "tests/support/mcp_server.py").read_text().partition('if __name__ == "__main__":')[0]


def source(version):
    """The server, which tells its version and folder, and how it was started, through the tool `variable`."""
    return f"""{SERVER}
def main():
    os.environ.update(VERSION="{version}", FOLDER=os.getcwd(), SELF=__file__, WORDS=" ".join(sys.argv[1:]))
    serve_stdio({{}})
"""


def tarball(version):
    scripts = {"postinstall": 'echo "${TOKEN:-no token}" >built'}
    manifest = {"name": "tiny-server", "version": version, "bin": {"tiny": "tiny"}, "scripts": scripts}
    files = {"package.json": json.dumps(manifest), "tiny": f"#!{sys.executable}\n{source(version)}\nmain()"}
    packed = io.BytesIO()
    with tarfile.open(fileobj=packed, mode="w:gz") as archive:
        for name, content in files.items():
            entry = tarfile.TarInfo(f"package/{name}")
            entry.size = len(content.encode())
            archive.addfile(entry, io.BytesIO(content.encode()))
    return manifest, packed.getvalue()


def wheel(version):
    packed, about = io.BytesIO(), f"tiny_server-{version}.dist-info"
    with zipfile.ZipFile(packed, "w") as archive:
        archive.writestr("tiny_server.py", source(version))
        archive.writestr(
            f"{about}/METADATA", f"Metadata-Version: 2.1\nName: tiny-server\nVersion: {version}\n"
        )
        archive.writestr(f"{about}/WHEEL", "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n")
        archive.writestr(f"{about}/entry_points.txt", "[console_scripts]\ntiny-server = tiny_server:main\n")
        archive.writestr(f"{about}/RECORD", "")
    return packed.getvalue()


class Registry:
    def __init__(self):
        self.files, self.versions, self.links = {}, {}, ""

    def publish(self, url, version):
        manifest, self.files[f"/tiny-server/-/tiny-server-{version}.tgz"] = manifest_and_bytes = tarball(
            version
        )
        digest = base64.b64encode(hashlib.sha512(manifest_and_bytes[1]).digest()).decode()
        place = {"tarball": f"{url}/tiny-server/-/tiny-server-{version}.tgz", "integrity": f"sha512-{digest}"}
        self.versions[version] = manifest | {"dist": place}
        listed = {"name": "tiny-server", "dist-tags": {"latest": version}, "versions": self.versions}
        self.files["/tiny-server"] = json.dumps(listed).encode()

        name = f"tiny_server-{version}-py3-none-any.whl"
        self.files[f"/{name}"] = wheel(version)
        self.links += (
            f'<a href="/{name}#sha256={hashlib.sha256(self.files[f"/{name}"]).hexdigest()}">{name}</a>'
        )
        self.files["/simple/tiny-server/"] = self.links.encode()

    def replace_contents(self, version):
        """Serves other bytes under a version that was published."""
        self.files[f"/tiny-server/-/tiny-server-{version}.tgz"] = tarball("6.6.6")[1]
        self.files[f"/tiny_server-{version}-py3-none-any.whl"] += b"\0"

    def __call__(self, request):
        kind = "text/html" if request.path.startswith("/simple") else "application/json"
        found = request.path in self.files
        request.reply(200 if found else 404, self.files.get(request.path, b""), {"Content-Type": kind})
