"""Model calls: three wire formats, streamed through one reader."""

from cogward_runner.models import probing  # noqa: F401  It declares handlers.
from cogward_runner.models.asking import OnText, ask_model, request_body
from cogward_runner.models.failures import ContextOverflowError
from cogward_runner.models.reader import Reply

__all__ = ["ContextOverflowError", "OnText", "Reply", "ask_model", "request_body"]
