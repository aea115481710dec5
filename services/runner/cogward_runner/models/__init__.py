"""Model calls: three wire formats, streamed through one reader."""

from cogward_runner.models import probing  # noqa: F401  It declares handlers.
from cogward_runner.models.asking import OnText, request_body
from cogward_runner.models.failures import ContextOverflowError
from cogward_runner.models.reader import Reply

__all__ = ["ContextOverflowError", "OnText", "Reply", "request_body"]
