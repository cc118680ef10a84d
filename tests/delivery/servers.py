"""nginx and Debian's docker-registry on loopback, each serving from the current folder."""

import json
import socket
import subprocess
import time
from contextlib import contextmanager
from pathlib import Path

USER, PASSWORD = "reader", "s3cret"


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


@contextmanager
def running(command, port):
    with open(f"server-{port}.log", "w") as log, subprocess.Popen(command, stdout=log, stderr=log) as server:
        try:
            while not is_listening(port):
                assert server.poll() is None, Path(log.name).read_text()
                time.sleep(0.02)
            yield f"127.0.0.1:{port}"
        finally:
            server.terminate()


def is_listening(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


def password_file():
    subprocess.run(["htpasswd", "-Bbc", "htpasswd", USER, PASSWORD], check=True, capture_output=True)
    return Path("htpasswd").absolute()


def certificate():
    """A self-signed certificate for 127.0.0.1, and its key."""
    command = "openssl req -x509 -newkey rsa:2048 -nodes -days 2 -subj /CN=test -keyout tls.key -out tls.crt"
    subprocess.run([*command.split(), "-addext", "subjectAltName=IP:127.0.0.1"], check=True, capture_output=True)
    return Path("tls.crt").absolute(), Path("tls.key").absolute()


def nginx(rules="", tls=False):
    port, here = free_port(), Path.cwd()
    listen = " ssl; ssl_certificate {}; ssl_certificate_key {}".format(*certificate()) if tls else ""
    temporary = "".join(f"{use}_temp_path {here}/tmp;" for use in ("client_body", "proxy", "fastcgi", "uwsgi", "scgi"))
    Path("nginx.conf").write_text(
        f"daemon off; master_process off; pid {here}/nginx.pid; events {{}}"
        f"http {{ access_log {here}/access.log; {temporary}"
        f"server {{ listen 127.0.0.1:{port}{listen}; root {here}; {rules} }} }}"
    )
    return running(["nginx", "-e", "stderr", "-c", here / "nginx.conf"], port)


def registry(password=False, tls=False):
    port = free_port()
    config = {
        "version": "0.1",
        "storage": {"filesystem": {"rootdirectory": str(Path("registry").absolute())}},
        "http": {"addr": f"127.0.0.1:{port}"},
    }
    if password:
        config["auth"] = {"htpasswd": {"realm": "test", "path": str(password_file())}}
    if tls:
        config["http"]["tls"] = dict(zip(("certificate", "key"), map(str, certificate()), strict=True))
    Path("registry.yml").write_text(json.dumps(config))
    return running(["docker-registry", "serve", "registry.yml"], port)
