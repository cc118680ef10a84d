"""Answer a registry's challenge with what Docker's configuration and helpers hold. The `oras` library reads those."""

import json
import os
from pathlib import Path

import requests
from oras.auth.token import TokenAuth

from octx.delivery.web import Web
from octx.errors import SourceError

# Docker Hub's API and its login each have a name of their own.
_LOGIN_NAMES = {"registry-1.docker.io": "https://index.docker.io/v1/"}


class RegistryLogin(TokenAuth):  # type: ignore[misc]
    """The credentials for one registry. Nothing is read until it asks for them."""

    def __init__(self, host: str, web: Web) -> None:
        super().__init__()
        self.session = web
        self._tls_verify = True
        self._host = host

    def answer(self, challenge: requests.Response) -> str | None:
        """The `Authorization` header to send after a 401, if there is one to try."""
        has_password = hasattr(self, "_basic_auth") or self._find_password()
        asked = challenge.headers.get("WWW-Authenticate", "").lower()
        if asked.startswith("basic"):
            return f"Basic {self._basic_auth}" if has_password else None
        if not asked.startswith("bearer") or 'realm="' not in asked:
            return None
        headers, _ = self.authenticate_request(challenge, {}, refresh=True)
        header: str | None = headers.get("Authorization")
        return header

    def _find_password(self) -> bool:
        # oras would read ~/.docker even when DOCKER_CONFIG names another folder.
        file = Path(os.environ.get("DOCKER_CONFIG") or Path.home() / ".docker", "config.json")
        if not file.exists():
            return False
        login = _LOGIN_NAMES.get(self._host, self._host)
        try:
            self._auth_config = json.loads(file.read_bytes())
            # Older logins are kept under a URL.
            as_urls = [name for name in self._auth_config.get("auths", {}) if name.split("/")[2:3] == [self._host]]
            return any(self._load_auth(name) for name in (login, *as_urls))
        except (ValueError, KeyError, AttributeError):
            message = "Docker's configuration, or the answer of its credential helper, cannot be read"
            raise SourceError(message, path=str(file)) from None
