"""One file a method. To add one, write its class and list it here."""

from typing import Annotated

from pydantic import Field

from .auto import Auto
from .tukey import Tukey

AnyDetector = Annotated[Auto | Tukey, Field(discriminator="method")]

__all__ = ["AnyDetector", "Auto"]
