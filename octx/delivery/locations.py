"""Where a source is: what kind of place, and how to name it without a credential."""

import ipaddress
import os
import re
from urllib.parse import urlsplit

from octx.errors import OctxUsageError

Location = str | os.PathLike[str]


def is_remote(location: Location) -> bool:
    """Whether a source is a URL, and not a path."""
    return re.match(r"[A-Za-z][A-Za-z0-9+.-]+://", os.fspath(location)) is not None


def public_location(location: Location) -> str:
    """A source as it may be printed or stored: a URL loses its user, password, query and fragment."""
    text = os.fspath(location)
    if not is_remote(text):
        return text
    scheme, _, rest = text.partition("://")
    # A password that holds an unescaped `/`, `?` or `#` does not parse, and must be dropped all the same.
    rest = re.sub(r"^(?:[^/?#]*@|[^/?#:\[]*:(?![0-9]*(?:[/?#]|$)).*@)", "", rest)
    return f"{scheme}://{re.split('[?#]', rest)[0]}"


def is_loopback(host: str | None) -> bool:
    """Whether a host name or address means this machine."""
    try:
        return ipaddress.ip_address(host or "").is_loopback
    except ValueError:
        return host == "localhost"


def origin(url: str) -> tuple[str, str | None, int]:
    """The scheme, host and port: all that must stay the same for a credential to be sent."""
    parts = urlsplit(url)
    return parts.scheme, parts.hostname, parts.port or (443 if parts.scheme == "https" else 80)


def check_url(url: str) -> None:
    """Raise `OctxUsageError` unless this is an `https` URL, or an `http` URL of this machine."""
    shown = public_location(url)
    try:
        scheme, host, _ = origin(url)
    except ValueError:
        raise OctxUsageError("this is not a valid URL; percent-encode a password's signs", path=shown) from None
    if scheme not in ("http", "https"):
        raise OctxUsageError("a source is a path, an https:// URL or oci://HOST/REPOSITORY", path=shown)
    # URL parsers disagree on the host when there is a backslash.
    if not host or "\\" in url:
        raise OctxUsageError("this is not a valid URL", path=shown)
    if scheme == "http" and not is_loopback(host):
        raise OctxUsageError("plain http is for this machine only; use https", code="OCTX_PLAIN_HTTP", path=shown)
