"""A small project for each toolchain, and a local registry with the one package that it depends on.

Each package ships files with protected names, as real ones do.
"""

import hashlib
import io
import json
import tarfile
import zipfile
from dataclasses import dataclass, field
from pathlib import Path

SHIPPED = {"AGENTS.md": "rules", ".idea/misc.xml": "<x/>"}
MAVEN_REPOSITORY = Path("/usr/share/maven-repo")


@dataclass
class Project:
    files: dict
    registry: dict  # a path to its bytes
    install: str
    test: str  # builds and tests
    home: dict = field(default_factory=dict)
    env: dict = field(default_factory=dict)


def zipped(files, prefix=""):
    with io.BytesIO() as out:
        with zipfile.ZipFile(out, "w") as archive:
            for name, text in files.items():
                archive.writestr(prefix + name, text)
        return out.getvalue()


def tarred(files, prefix):
    with io.BytesIO() as out:
        with tarfile.open(fileobj=out, mode="w:gz") as archive:
            for name, text in files.items():
                member = tarfile.TarInfo(prefix + name)
                member.size = len(text)
                archive.addfile(member, io.BytesIO(text.encode()))
        return out.getvalue()


def npm(url):
    about = {"name": "tiny", "version": "1.0.0"}
    package = SHIPPED | {"package.json": json.dumps(about), "index.js": "exports.two = 2"}
    versions = {"1.0.0": about | {"dist": {"tarball": f"{url}/tiny.tgz"}}}
    listing = {"name": "tiny", "dist-tags": {"latest": "1.0.0"}, "versions": versions}
    test = "node -e \"require('assert').equal(require('tiny').two, 2)\""
    return Project(
        {
            "package.json": json.dumps(
                {"name": "app", "dependencies": {"tiny": "1"}, "scripts": {"test": test}}
            )
        },
        {"/tiny": json.dumps(listing).encode(), "/tiny.tgz": tarred(package, "package/")},
        "npm install && npm ci",
        "npm test",
        home={
            "~/.npmrc": f"registry={url}/\n//other.example.com/:_authToken=x\naudit=false\nupdate-notifier=false\n"
        },
    )


def go(url):
    module = "module example.com/tiny\n\ngo 1.18\n"
    package = SHIPPED | {"go.mod": module, "tiny.go": "package tiny\nconst Two = 2\n"}
    main = 'package main\nimport "example.com/tiny"\nfunc main() { if tiny.Two != 2 { panic("no") } }\n'
    return Project(
        {"go.mod": "module app\n\ngo 1.18\n\nrequire example.com/tiny v1.0.0\n", "main.go": main},
        {
            "/example.com/tiny/@v/v1.0.0.info": b'{"Version": "v1.0.0"}',
            "/example.com/tiny/@v/v1.0.0.mod": module.encode(),
            "/example.com/tiny/@v/v1.0.0.zip": zipped(package, "example.com/tiny@v1.0.0/"),
        },
        "go mod tidy && go mod vendor",
        "go build -o out/app && out/app",
        env={"GOPROXY": url, "GOSUMDB": "off"},
    )


def python_project(url, install, variable):
    wheel = {f"tiny/{name}": text for name, text in SHIPPED.items()} | {
        "tiny/__init__.py": "TWO = 2",
        "tiny-1.0.dist-info/METADATA": "Metadata-Version: 2.1\nName: tiny\nVersion: 1.0\n",
        "tiny-1.0.dist-info/WHEEL": "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n",
        "tiny-1.0.dist-info/RECORD": "",
    }
    name = "tiny-1.0-py3-none-any.whl"
    return Project(
        {"test_app.py": "import tiny\nassert tiny.TWO == 2\n"},
        {"/simple/tiny/": f'<a href="/{name}">{name}</a>'.encode(), f"/{name}": zipped(wheel)},
        install,
        "out/bin/python test_app.py",
        env={variable: f"{url}/simple"},
    )


def pip(url):
    install = "python3 -m venv out && out/bin/pip install --disable-pip-version-check tiny"
    return python_project(url, install, "PIP_INDEX_URL")


def uv(url):
    return python_project(url, "uv venv out && uv pip install --python out tiny", "UV_DEFAULT_INDEX")


def cargo(url):
    manifest = '[package]\nname = "{}"\nversion = "1.0.0"\nedition = "2021"\n'
    crate = tarred(
        SHIPPED | {"Cargo.toml": manifest.format("tiny"), "src/lib.rs": "pub const TWO: u8 = 2;"},
        "tiny-1.0.0/",
    )
    entry = {
        "name": "tiny",
        "vers": "1.0.0",
        "deps": [],
        "features": {},
        "cksum": hashlib.sha256(crate).hexdigest(),
    }
    source = f'[source.crates-io]\nreplace-with = "own"\n[source.own]\nregistry = "sparse+{url}/"\n'
    return Project(
        {
            "Cargo.toml": manifest.format("app") + '[dependencies]\ntiny = "1"\n',
            "src/lib.rs": "#[test] fn two() { assert_eq!(tiny::TWO, 2) }",
        },
        {
            "/config.json": json.dumps({"dl": f"{url}/crates"}).encode(),
            "/ti/ny/tiny": json.dumps(entry).encode(),
            "/crates/tiny/1.0.0/download": crate,
        },
        "cargo fetch",
        "cargo test --lib",
        home={"~/.cargo/config.toml": source},
    )


def maven(url):
    """Its packages are Debian's builds of Maven's own plugins."""
    plugins = "".join(
        f"<plugin><artifactId>{name}</artifactId><version>{newest_plugin(name)}</version></plugin>"
        for name in ("maven-compiler-plugin", "maven-resources-plugin")
    )
    pom = f"""<project><modelVersion>4.0.0</modelVersion><groupId>a</groupId><artifactId>app</artifactId>
      <version>1</version><build><plugins>{plugins}</plugins></build><properties>
      <maven.compiler.source>11</maven.compiler.source><maven.compiler.target>11</maven.compiler.target>
      </properties></project>"""
    main = """class App { public static void main(String[] words) throws Exception {
      java.io.File.createTempFile("app", null).delete(); } }"""
    mirror = f"<settings><mirrors><mirror><id>own</id><mirrorOf>*</mirrorOf><url>{url}</url></mirror></mirrors></settings>"
    return Project(
        {"pom.xml": pom, "src/main/java/App.java": main},
        {},
        # Java takes the home folder from /etc/passwd, and mvn splits its options at spaces.
        'MAVEN_OPTS="$MAVEN_OPTS -Duser.home=../home" mvn -B -q compile',
        "java -cp target/classes App",
        home={"~/.m2/settings.xml": mirror},
        env={"LANG": "C.UTF-8"},
    )


def newest_plugin(name):
    versions = (path.name for path in (MAVEN_REPOSITORY / "org/apache/maven/plugins" / name).iterdir())
    return max(versions, key=lambda version: [int(part) for part in version.split(".")])
