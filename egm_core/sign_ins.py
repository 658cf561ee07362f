"""The sign-ins that this server has seen begin and not yet end.

A login cookie stays valid for a month whatever its owner does, so it counts only while its sign-in is listed here.
"""

import time
from dataclasses import dataclass, field

from egm_core.access import Claims


@dataclass
class SignIn:
    person: tuple[str, str]  # issuer and subject
    ends: float  # seconds since 1970
    downloads: set[str] = field(default_factory=set)  # the paths of the files that were made for it

    @property
    def is_open(self) -> bool:
        return time.time() < self.ends

    def end(self) -> None:
        self.ends = 0


class SignIns:
    def __init__(self) -> None:
        self._by_token: dict[tuple[str, ...], SignIn] = {}

    def begin(self, claims: Claims, hours: float) -> None:
        """Open a sign-in for that long, unless its token has expired. Some providers' tokens last only minutes."""
        ends = time.time() + hours * 3600 if float(claims.get("exp", 0)) > time.time() else 0
        still_open = {token: sign_in for token, sign_in in self._by_token.items() if sign_in.is_open}
        self._by_token = still_open | {_token(claims): SignIn((claims["iss"], claims["sub"]), ends)}

    def find(self, claims: Claims) -> SignIn | None:
        """The sign-in that began with this token, while it is open."""
        found = self._by_token.get(_token(claims))
        return found if found and found.is_open else None

    def sign_out(self, asking: SignIn) -> None:
        """End all of that person's sign-ins, in whichever browser."""
        for sign_in in self._by_token.values():
            if sign_in.person == asking.person:
                sign_in.end()


def _token(claims: Claims) -> tuple[str, ...]:
    return tuple(str(claims.get(name)) for name in ("iss", "sub", "nonce", "exp"))
