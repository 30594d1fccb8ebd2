"""An authority and its certificates, made by the openssl command."""

from pathlib import Path

from tests.lab.tools import run_tool

NEW_KEY = ("-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:P-256", "-nodes")


class Authority:
    def __init__(self, directory: Path) -> None:
        directory.mkdir()
        self._directory = directory
        self.file = directory / "ca.crt"
        self._key = directory / "ca.key"
        run_tool("openssl", "req", "-x509", *NEW_KEY, "-subj", f"/CN={directory.name}",
                 "-keyout", self._key, "-out", self.file)

    def issue(self, name: str, names: str = "IP:127.0.0.1", days: int = 2,
              uses: str = "serverAuth,clientAuth") -> dict[str, str]:
        """A policy's `tls`. With one name, a later call replaces the files."""
        key, certificate = (self._directory / f"{name}.{kind}" for kind in ("key", "crt"))
        request = self._directory / "request"
        run_tool("openssl", "req", *NEW_KEY, "-subj", f"/CN={name}", "-keyout", key,
                 "-out", request, "-addext", f"subjectAltName={names}",
                 "-addext", f"extendedKeyUsage={uses}")
        run_tool("openssl", "x509", "-req", "-in", request, "-copy_extensions", "copy", "-days",
                 str(days), "-CA", self.file, "-CAkey", self._key, "-out", certificate)
        return dict(cert_file=str(certificate), key_file=str(key), ca_file=str(self.file))
