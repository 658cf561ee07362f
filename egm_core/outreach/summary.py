"""What the stored contacts record. It names nobody, since the catalogue is not erased."""

from typing import TypedDict

from egm_core import wording


class ContactsSummary(TypedDict):
    contacts: int
    players: int


def describe_contacts(params: object, summary: ContactsSummary) -> str:
    return f"{wording.count(summary['contacts'], 'contact')} with {wording.count(summary['players'], 'player')}"
