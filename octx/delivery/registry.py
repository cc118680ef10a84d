"""A feed in an OCI registry, spoken to through `Web` so that its time-outs, caps and redirect rules hold."""

import io
import re
from collections.abc import Callable
from functools import cached_property
from typing import BinaryIO, TypeVar
from urllib.parse import urlsplit

import requests

from octx.delivery import artifact
from octx.delivery.feed_index import MAX_INDEX_SIZE, parse_document
from octx.delivery.locations import check_url, is_loopback, origin, public_location
from octx.delivery.publishing import Feed, Upload
from octx.delivery.registry_login import RegistryLogin
from octx.delivery.releases import SUFFIXES, ListedFile, Listing, check_push
from octx.delivery.transfer import Cap, fixed_cap
from octx.delivery.versions import in_order
from octx.delivery.web import StatusError, Web, next_url, with_retries
from octx.errors import OctxUsageError, SourceError
from octx.format.limits import ArchiveLimits
from octx.payloads import Progress

T = TypeVar("T")

# The grammar of a repository's name is that of the OCI Distribution Specification.
_COMPONENT = r"[a-z0-9]+(?:(?:\.|_|__|-+)[a-z0-9]+)*"
_HOST = r"(?:[A-Za-z0-9.-]+|\[[0-9a-f:]+\])(?::[0-9]{1,5})?"
_REFERENCE = re.compile(rf"(?i:oci)://({_HOST})/({_COMPONENT}(?:/{_COMPONENT})*)/?")
_MAX_TAG_PAGES = 1000


class RegistryFeed(Feed):
    """A repository with one tag for each version. A tag is set last, so a reader sees a Release whole or not at all."""

    def __init__(self, location: str, limits: ArchiveLimits, progress: Progress | None) -> None:
        super().__init__(public_location(location), limits, progress)
        reference = _REFERENCE.fullmatch(location)
        if not reference:
            message = "write oci://HOST/REPOSITORY, the repository in lower case, with no tag and no password"
            raise OctxUsageError(message, path=self.location)
        self._host = "registry-1.docker.io" if reference[1] == "docker.io" else reference[1]
        check_url(f"https://{self._host}")
        self._repository = reference[2]
        self._web = Web()
        self._login = RegistryLogin(self._host, self._web)
        self._authorization: str | None = None
        self._listings: dict[str, Listing] = {}

    @cached_property
    def _base(self) -> str:
        scheme = "https"
        if is_loopback(urlsplit(f"//{self._host}").hostname):
            # A registry on this machine may speak either. One that wants TLS answers plain HTTP with 400.
            with with_retries(lambda: self._web.open("GET", f"http://{self._host}/v2/", {}), self.location) as answer:
                scheme = "https" if answer.status_code == 400 else "http"
        return f"{scheme}://{self._host}/v2/{self._repository}"

    @cached_property
    def _versions(self) -> list[str]:
        tags: list[str] = []
        url: str | None = f"{self._base}/tags/list"
        for _ in range(_MAX_TAG_PAGES):
            if url is None:
                return in_order(artifact.versions_in(tags))
            page, url = self._exchange("GET", url, self._read_tags)
            tags += page
        raise SourceError("the registry's list of tags has no end", path=self.location)

    def _read_tags(self, response: requests.Response) -> tuple[list[str], str | None]:
        """One page of tags, and the URL of the next."""
        # Any web server can answer 404. Only a registry says that it is the repository that it does not know.
        if response.status_code == 404 and b"NAME_UNKNOWN" in response.raw.read(4096):
            return [], None
        raw = self._web.read(response, fixed_cap(MAX_INDEX_SIZE, "the list of tags", self.location))
        tags = parse_document(raw, "oci-tags", "list of tags", self.location)["tags"] or []
        following = response.links.get("next")
        return tags, next_url(response.url, following["url"]) if following else None

    def versions(self) -> list[str]:
        return self._versions

    def _listing(self, version: str) -> Listing:
        if version not in self._listings:
            listing = self._read_manifest(version)
            if listing is None:
                raise SourceError(f"the registry lists the tag {version}, but lacks it", path=self.location)
            self._listings[version] = listing
        return self._listings[version]

    def _read_manifest(self, version: str) -> Listing | None:
        def read(response: requests.Response) -> Listing | None:
            if response.status_code == 404:
                return None
            raw = self._web.read(response, fixed_cap(artifact.MAX_MANIFEST_SIZE, "the manifest", self.location))
            return artifact.parse_manifest(raw, version, self.location)

        return self._exchange("GET", self._manifest_url(version), read, {"Accept": artifact.MANIFEST_TYPE})

    def _manifest_url(self, version: str) -> str:
        return f"{self._base}/manifests/{artifact.tag_of(version)}"

    def _copy(self, file: ListedFile, target: BinaryIO, cap: Cap) -> None:
        url = f"{self._base}/blobs/{file.digest}"
        self._exchange("GET", url, lambda response: self._web.save(response, target, cap, self._progress))

    def _store(self, upload: Upload, published: Listing | None) -> None:
        release = upload.release
        files = dict(published.files) if published else {}
        self._upload(io.BytesIO(artifact.EMPTY_CONFIG), artifact.EMPTY_CONFIG_DIGEST)
        for kind, file in upload.files.items():
            with open(file.path, "rb") as body:
                self._upload(body, file.digest)
            files[kind] = ListedFile(release.file_name + SUFFIXES[kind], file.size, file.digest)

        # A registry cannot set a tag only if it is free. Looking just before and after leaves the smallest gap.
        self._check_tag(upload)
        manifest = io.BytesIO(artifact.manifest_bytes(release, upload.created_at, files))
        headers = {"Content-Type": artifact.MANIFEST_TYPE}
        self._exchange("PUT", self._manifest_url(release.version), _require_success, headers, manifest)
        self._check_tag(upload)
        self._listings.clear()
        del self._versions

    def _check_tag(self, upload: Upload) -> None:
        if tagged := self._read_manifest(upload.release.version):
            check_push(upload.release, tagged.release, self.location, same_version=True)

    def _upload(self, body: BinaryIO, digest: str) -> None:
        if self._exchange("HEAD", f"{self._base}/blobs/{digest}", lambda response: response.status_code) == 200:
            return
        opened = self._exchange("POST", f"{self._base}/blobs/uploads/", _require_success)
        url = next_url(opened.url, opened.headers.get("Location", ""))
        url += f"{'&' if '?' in url else '?'}digest={digest}"
        self._exchange("PUT", url, _require_success, {"Content-Type": "application/octet-stream"}, body)

    def _exchange(
        self,
        method: str,
        url: str,
        read: Callable[[requests.Response], T],
        headers: dict[str, str] | None = None,
        body: BinaryIO | None = None,
    ) -> T:
        """Send a request, logged in if the registry asks for that, and hand the answer to `read`."""

        def send() -> requests.Response:
            login = {"Authorization": self._authorization} if self._authorization and self._is_ours(url) else {}
            return self._web.open(method, url, (headers or {}) | login, body)

        def attempt() -> T:
            response = send()
            # A host that the registry redirects to may challenge too, and must get no answer.
            if response.status_code == 401 and self._is_ours(response.url):
                response.close()
                self._authorization = self._login.answer(response)
                response = send()
            with response:
                if response.status_code in (401, 403):
                    message = f"the registry denies access ({response.status_code}); run `docker login {self._host}`"
                    raise SourceError(message, path=self.location)
                return read(response)

        return with_retries(attempt, self.location)

    def _is_ours(self, url: str) -> bool:
        return origin(url) == origin(self._base)

    def close(self) -> None:
        self._web.close()


def _require_success(response: requests.Response) -> requests.Response:
    if response.status_code not in (200, 201, 202):
        raise StatusError(response)
    return response
