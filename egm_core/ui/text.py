"""Users' text in Streamlit, where nearly every label is Markdown."""

import re

_JOINER = "\u2060"


def plain(value: object) -> str:
    """Escape text for any Markdown label or body, so that it shows as typed and loads nothing."""
    text = re.sub(r"([!-/:-@\[-`{-~])", r"\\\1", str(value))
    # Streamlit finds links, icons, emoji and arrows after Markdown has removed the escapes.
    text = re.sub(r"(\\:(?=\S)|\\@|(?i:www)(?=\\\.)|\\[-<>~](?=\\[-=>]))", rf"\1{_JOINER}", text)
    return re.sub(r"\s*\n\s*", "  \n", text.strip())
