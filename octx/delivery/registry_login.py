"""Answer a registry's challenge with what Docker's configuration and helpers hold. The `oras` library reads those."""

import json
import os
from pathlib import Path
from urllib.parse import urlencode

import requests
from oras.auth.base import AuthBackend
from oras.auth.utils import parse_auth_header

from octx.delivery.transfer import fixed_cap
from octx.delivery.web import Web, next_url
from octx.errors import SourceError

# Docker Hub's API and its login each have a name of their own.
_LOGIN_NAMES = {"registry-1.docker.io": "https://index.docker.io/v1/"}
_MAX_TOKEN_SIZE = 2**20


class RegistryLogin(AuthBackend):  # type: ignore[misc]
    """The credentials for one registry. Nothing is read until it asks for them."""

    def __init__(self, host: str, web: Web) -> None:
        super().__init__()
        self._host = host
        self._web = web
        self._basic_auth: str | None = None

    def answer(self, challenge: requests.Response) -> str | None:
        """The `Authorization` header to send after a 401, if there is one to try."""
        password = f"Basic {self._basic_auth}" if self._basic_auth or self._find_password() else None
        asked = challenge.headers.get("WWW-Authenticate", "")
        if not asked.lower().startswith("bearer"):
            return password
        token = self._fetch_token(challenge.url, asked, password)
        return token and f"Bearer {token}"

    def _fetch_token(self, registry_url: str, asked: str, password: str | None) -> str | None:
        service = parse_auth_header(asked)
        url = next_url(registry_url, service.realm or "")
        query = {name: value for name, value in (("service", service.service), ("scope", service.scope)) if value}
        url += f"{'&' if '?' in url else '?'}{urlencode(query)}"
        with self._web.open("GET", url, {"Authorization": password} if password else {}) as response:
            if response.status_code in (401, 403):
                return None
            raw = self._web.read(response, fixed_cap(_MAX_TOKEN_SIZE, "the token", self._host))
        try:
            granted = json.loads(raw)
            return str(granted.get("token") or granted["access_token"])
        except (ValueError, KeyError, AttributeError):
            raise SourceError("the registry's token service gave no token", path=self._host) from None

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
