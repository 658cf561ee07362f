"""Who a visitor is allowed to be. Every doubt ends in a refusal."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from ipaddress import ip_address
from typing import Any
from urllib.parse import urlsplit

from egm_core.errors import UserError

Claims = Mapping[str, Any]  # of an OpenID Connect ID token

RESEARCHER, PARTNER = "researcher", "partner"
PROXY_HEADERS = ("forwarded", "via", "x-real-ip", "x-forwarded-for", "x-forwarded-host", "x-forwarded-proto")
AUTH_KEYS = ("redirect_uri", "cookie_secret", "client_id", "client_secret", "server_metadata_url")
ACCESS_KEYS = ("trusted_issuer", "trusted_domains", "hours")
DEFAULT_HOURS, MOST_HOURS = 8, 720  # Streamlit's cookie lasts 30 days
PLACEHOLDER = re.compile(
    r"change.?(me|this|it)|replace|placeholder|example|random|password|token_hex|cookie.?secret|your.*(secret|key)",
    re.IGNORECASE,
)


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


@dataclass(frozen=True)
class Policy:
    """What a login file says of who may come in, and for how long."""

    roles: Mapping[str, str]  # by address
    trusted_issuer: str
    trusted_domains: tuple[str, ...]
    hours: float

    def visitor(self, claims: Claims) -> Visitor | None:
        """The holder of this ID token, if their address is proven and on a list."""
        address = self.proven_address(claims)
        if not address or address.lower() not in self.roles:
            return None
        # People choose their own display names, so the history keeps the address beside it.
        return Visitor(f"{claims['name']} ({address})" if claims.get("name") else address, self.roles[address.lower()])

    def proven_address(self, claims: Claims) -> str | None:
        """The token's address, if the provider says that it is verified, or says nothing and is trusted for it."""
        said = [str(claims[name]).lower() for name in ("email_verified", "xms_edov") if claims.get(name) is not None]
        if said:
            address, proven = str(claims.get("email") or ""), set(said) <= {"true", "1"}
        else:
            # An Entra ID account with no mailbox has only its sign-in name.
            address = str(claims.get("email") or claims.get("preferred_username") or "")
            proven = self._trusts(claims) and address.lower().partition("@")[2] in self.trusted_domains
        # Beyond ASCII, two different addresses can have the same lower case.
        return address if proven and address and address.isascii() else None

    def _trusts(self, claims: Claims) -> bool:
        issuer = str(claims.get("iss"))
        # The address of a guest in an Entra ID tenant is set by the guest's own organisation, which `idp` names.
        guest = "tid" in claims and claims.get("idp", issuer) != issuer
        return issuer.rstrip("/") == self.trusted_issuer and not guest


def read_policy(settings: Mapping[str, Any]) -> Policy:
    """Check the sections of a login file."""
    auth, roles, access = (_section(settings, name) for name in ("auth", "roles", "access"))
    if missing := [key for key in AUTH_KEYS if not auth.get(key) and key not in _section(auth, "default")]:
        raise UserError(f"The login file has no {', '.join(missing)} under [auth].")
    if _is_guessable(auth.get("cookie_secret")):
        raise UserError(
            "The login file's cookie_secret is a placeholder, or is too short or too regular to be safe.",
            "Put 32 or more random characters there.",
            command='python -c "import secrets; print(secrets.token_hex(32))"',
        )
    if unknown := [key for key in access if key not in ACCESS_KEYS]:
        raise UserError(f"The login file has {unknown[0]} under [access].", f"It takes {', '.join(ACCESS_KEYS)}.")
    issuer = str(access.get("trusted_issuer", "")).strip().rstrip("/")
    domains = tuple(domain.removeprefix("@") for domain in _entries(access.get("trusted_domains", [])))
    if bool(issuer) != bool(domains) or not all(re.fullmatch(r"[\w-]+(\.[\w-]+)+", domain) for domain in domains):
        raise UserError(
            "The login file needs both trusted_issuer and trusted_domains under [access], or neither.",
            "Write each domain in full, such as example.org.",
        )
    hours = access.get("hours", DEFAULT_HOURS)
    if type(hours) not in (int, float) or not 0 < hours <= MOST_HOURS:
        raise UserError(f"The login file's hours must be a number above 0 and at most {MOST_HOURS}.")
    # Partners come last, so that someone on both lists gets the lesser rights.
    listed = {address: role for role in (RESEARCHER, PARTNER) for address in _entries(roles.get(f"{role}s", []))}
    return Policy(listed, issuer, domains, hours)


def _section(settings: Mapping[str, Any], name: str) -> Mapping[str, Any]:
    found = settings.get(name)
    return found if isinstance(found, Mapping) else {}


def _entries(listed: object) -> list[str]:
    return [str(entry).strip().lower() for entry in (listed if isinstance(listed, list) else [listed])]


def _is_guessable(secret: object) -> bool:
    if not isinstance(secret, str) or len(secret) < 32 or PLACEHOLDER.search(secret):
        return True
    # Random text hardly ever repeats three characters in a row; a padded or repeated word does little else.
    return len({secret[start : start + 3] for start in range(len(secret) - 2)}) < 24
