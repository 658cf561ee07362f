"""Who a visitor is allowed to be. Every doubt ends in a refusal."""

from collections.abc import Mapping
from dataclasses import dataclass
from ipaddress import ip_address
from typing import Any
from urllib.parse import urlsplit

RESEARCHER, PARTNER = "researcher", "partner"
PROXY_HEADERS = ("forwarded", "via", "x-real-ip", "x-forwarded-for", "x-forwarded-host", "x-forwarded-proto")


@dataclass(frozen=True)
class Visitor:
    name: str
    role: str


def is_loopback(host: str | None) -> bool:
    try:
        return host is not None and (host.lower() == "localhost" or ip_address(host).is_loopback)
    except ValueError:
        return False


def is_local(address: str | None, headers: Mapping[str, str]) -> bool:
    """Whether a request comes from this computer's own browser to a server that listens on `address`.

    A proxy also connects over loopback, and so does a page whose name was pointed at it, so the names that the
    browser used must be loopback ones too.
    """
    headers = {name.lower(): value for name, value in headers.items()}
    urls = [prefix + headers[name] for name, prefix in (("host", "//"), ("origin", "")) if name in headers]
    try:
        hosts = [urlsplit(url).hostname for url in urls]
    except ValueError:
        return False
    return all(map(is_loopback, [address, *hosts])) and not any(name in headers for name in PROXY_HEADERS)


def signed_in(claims: Mapping[str, Any], roles: Mapping[str, Any]) -> Visitor | None:
    """The visitor with these OpenID claims, if their verified e-mail address is on a list in `roles`.

    Someone on both lists gets the lesser rights.
    """
    email = str(claims.get("email") or "")
    # Beyond ASCII, two different addresses can have the same lower case.
    if not email or not email.isascii() or claims.get("email_verified") not in (True, "true"):
        return None
    for role in (PARTNER, RESEARCHER):
        listed = roles.get(f"{role}s", [])
        if email.lower() in [
            str(entry).strip().lower() for entry in (listed if isinstance(listed, list) else [listed])
        ]:
            # People choose their own display names, so the history keeps the address beside it.
            return Visitor(f"{claims['name']} ({email})" if claims.get("name") else email, role)
    return None
