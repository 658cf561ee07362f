"""Login settings, and ID tokens with the claims that Microsoft Entra ID and Okta send by default."""

import random
from uuid import UUID

TENANT = "3f1c7a52-9b0e-4d68-a1c4-52e7d90b6f13"
ENTRA, OKTA = f"https://login.microsoftonline.com/{TENANT}/v2.0", "https://example.okta.com"
LOGIN = """
[auth]
redirect_uri = "{url}/oauth2callback"
cookie_secret = "a secret for this test alone, long enough to sign with"
client_id = "egm"
client_secret = "egm"
server_metadata_url = "{provider}/.well-known/openid-configuration"

[roles]
researchers = ["Researcher@example.org", "unverified@example.org", "both@example.org", "guest@partner.example"]
partners = ["partner@example.org", "both@example.org"]
"""
TRUST = """
[access]
trusted_issuer = "{provider}"
trusted_domains = ["example.org"]
"""


def entra(address, groups=0, **more):
    draw = random.Random(groups)
    oid, *ids = (str(UUID(int=draw.getrandbits(128))) for _ in range(groups + 1))
    opaque = {"aio": draw.randbytes(100).hex(), "rh": draw.randbytes(30).hex(), "uti": draw.randbytes(11).hex()}
    person = {"name": "Entra Person", "email": address, "preferred_username": address, "oid": oid}
    return {"ver": "2.0", "tid": TENANT, **person, **opaque, **({"groups": ids} if ids else {}), **more}


def okta(address, **more):
    person = {"name": "Okta Person", "email": address, "preferred_username": address}
    return {"ver": 1, "jti": "ID.k3Jd8sLq0Zx", "amr": ["pwd"], "idp": "00o5h2kq8ZbXw1Tn7697", **person, **more}
