"""Self-signed certificates for servers on loopback."""

import ssl
import subprocess


def self_signed(folder, name):
    """Gives the certificate's file and a server's context. `name` is such as IP:127.0.0.1 or DNS:example.com."""
    certificate, key = folder / "certificate.pem", folder / "key.pem"
    make = f"openssl req -x509 -newkey ed25519 -nodes -subj /CN=test -addext subjectAltName={name}".split()
    # uv refuses a server's certificate that is an authority's.
    make += ["-addext", "basicConstraints=CA:FALSE"]
    subprocess.run([*make, "-out", certificate, "-keyout", key], check=True, capture_output=True)
    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    tls.load_cert_chain(certificate, key)
    return certificate, tls
