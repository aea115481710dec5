"""Log lines on standard error, with secrets redacted."""

import logging

from cogward_boundaries.redaction import redact
from cogward_settings.settings import Settings


class _Redacting(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        return redact(super().format(record))


def configure_logging(settings: Settings) -> None:
    handler = logging.StreamHandler()
    handler.setFormatter(_Redacting("%(asctime)s %(levelname)s %(name)s: %(message)s"))
    logging.basicConfig(level=logging.WARNING, handlers=[handler], force=True)
    for name in list(logging.root.manager.loggerDict):
        if name.startswith("cogward"):
            logging.getLogger(name).setLevel(settings.log_level)
