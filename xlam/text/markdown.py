"""Users' text in a Markdown file."""

import re

_MARKUP = re.compile(r"[\\`*\[\]<>|~&$]|(?<!\w)_|_(?!\w)")


def plain(text: str) -> str:
    """The text on one line, with nothing that Markdown would read as markup."""
    return _MARKUP.sub(r"\\\g<0>", " ".join(text.split()))
