"""Apprise, kept quiet."""

import logging
from typing import Any


def sender_for(url: str) -> Any | None:
    """None if Apprise does not understand the URL."""
    import apprise

    logging.getLogger("apprise").disabled = True  # its messages quote the URLs
    sender = apprise.Apprise()
    return sender if sender.add(url) else None
