"""Delivery through nginx, docker-registry and the oras command."""

import json
import subprocess
from pathlib import Path

import jsonschema
import pytest

import octx
from tests.core.builders import ROOT, run, tree, write
from tests.delivery.publisher import build, publish, rivals
from tests.delivery.servers import PASSWORD, USER, nginx, password_file, registry

pytestmark = pytest.mark.delivery


def oras(*arguments, **options):
    return subprocess.check_output(["oras", *arguments, "--plain-http"], text=True, **options)


def schema(name):
    return json.loads((ROOT / f"schemas/{name}.schema.json").read_text())


def test_nginx_serves_a_feed_over_tls_behind_a_password(key, monkeypatch):
    publish("1.0.0", "1.1.0+build.5", key=key)
    jsonschema.validate(json.loads(Path("feed/index.json").read_text()), schema("feed-index"))
    with nginx(f"auth_basic feed; auth_basic_user_file {password_file()};", tls=True) as host:
        assert "certificate is not trusted" in run("pull", f"https://{host}/feed").stderr
        monkeypatch.setenv("SSL_CERT_FILE", "tls.crt")
        assert "401" in run("pull", f"https://{host}/feed").stderr
        done = run("pull", f"https://{USER}:{PASSWORD}@{host}/feed", "--signers", key.signers)
    assert "Signed by ci@example.com" in done.stdout
    assert Path("docs-1.1.0+build.5.octx").read_bytes() == Path("built/docs-1.1.0+build.5.octx").read_bytes()


def test_https_does_not_follow_a_redirect_to_http(monkeypatch):
    monkeypatch.setenv("SSL_CERT_FILE", "tls.crt")
    with (
        nginx("return 302 http://127.0.0.1:$server_port/feed;", tls=True) as host,
        pytest.raises(octx.SourceError, match="no https URL"),
    ):
        octx.pull_octx(f"https://{host}/feed")


def test_nginx_tells_an_empty_feed_from_a_mistyped_one():
    Path("feed").mkdir()
    with nginx() as host:
        with octx.previous_release(f"http://{host}/feed") as previous:
            assert previous is None
        with pytest.raises(octx.SourceError, match="no feed here"):
            octx.pull_octx(f"http://{host}/fede")


def test_oras_pulls_what_we_push_and_we_pull_what_it_copies(key):
    package = build("1.0.0+b", key=key)
    Path(f"{package}.vectors").write_bytes(b"vectors")
    with registry() as host:
        assert run("push", package, f"oci://{host}/team/docs").returncode == 0
        oras("pull", f"{host}/team/docs:1.0.0_b", "-o", "by-oras")
        manifest = json.loads(oras("manifest", "fetch", f"{host}/team/docs:1.0.0_b"))
        copy = ["oras", "cp", "--from-plain-http", "--to-plain-http", f"{host}/team/docs:1.0.0_b"]
        subprocess.run([*copy, f"{host}/mirror:1.0.0_b,latest"], check=True, capture_output=True)
        octx.pull_octx(f"oci://{host}/mirror", signers=key.signers, output=f"by-us/{package.name}")
    jsonschema.validate(manifest, schema("oci-artifact"))
    assert tree(Path("by-oras")) == tree(Path("built"))
    assert tree(Path("by-us")) == tree(Path("built"))


def test_a_version_in_a_registry_never_changes(key):
    first, second = rivals("1.0.0", 2)
    with registry() as host:
        feed = f"oci://{host}/docs"
        with octx.previous_release(feed) as previous:
            assert previous is None
        assert octx.push_octx(first, feed).status == "pushed"
        assert octx.push_octx(first, feed).status == "unchanged"
        with pytest.raises(octx.PushRefusedError, match="already published"):
            octx.push_octx(second, feed)
        with pytest.raises(octx.PushRefusedError, match="another Asset"):
            octx.push_octx(build("2.0.0", asset="other"), feed)
        octx.sign_octx(first, key.private)
        assert octx.push_octx(first, feed).added == ("signature",)
        publish("2.0.0", feed=feed)
        assert octx.pull_octx(feed, version="^1", signers=key.signers).path.read_bytes() == first.read_bytes()


def test_a_tag_that_was_moved_or_is_not_ours_is_refused():
    with registry() as host:
        publish("1.0.0", feed=f"oci://{host}/docs")
        oras("tag", f"{host}/docs:1.0.0", "9.0.0")
        with pytest.raises(octx.SourceRefusedError, match=r"1\.0\.0 as 9\.0\.0"):
            octx.pull_octx(f"oci://{host}/docs")
        oras("push", f"{host}/docs:9.0.0", "registry.yml")
        with pytest.raises(octx.SourceError, match="not that of an OCTX feed"):
            octx.pull_octx(f"oci://{host}/docs")


def test_a_registry_with_a_password_takes_dockers_login():
    package = build("1.0.0")
    with registry(password=True) as host:
        feed = f"oci://{host}/docs"
        assert "docker login" in run("push", package, feed).stderr
        with pytest.raises(octx.SourceError), octx.previous_release(feed):
            pass
        oras("login", host, "-u", USER, "--password-stdin", "--registry-config", "docker/config.json", input=PASSWORD)
        assert run("push", package, feed).returncode == 0
        assert octx.pull_octx(feed).path.read_bytes() == package.read_bytes()


@pytest.mark.parametrize(("secret", "status"), [(PASSWORD, 0), ("mistaken", 2)])
def test_a_registry_with_tls_takes_a_credential_helper(monkeypatch, secret, status):
    answer = json.dumps({"Username": USER, "Secret": secret})
    write(Path("docker"), {"config.json": '{"credsStore": "t"}', "docker-credential-t": f"#!/bin/sh\necho '{answer}'"})
    Path("docker/docker-credential-t").chmod(0o755)
    monkeypatch.setenv("PATH", str(Path("docker").absolute()), prepend=":")
    monkeypatch.setenv("SSL_CERT_FILE", "tls.crt")
    with registry(password=True, tls=True) as host:
        done = run("push", build("1.0.0"), f"oci://{host}/docs")
    assert done.returncode == status, done.stderr
    assert secret not in done.stdout + done.stderr
