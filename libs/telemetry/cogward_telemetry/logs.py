"""Log lines on standard error, as text or JSON, with secrets redacted."""

import json
import logging
from datetime import UTC, datetime

from cogward_boundaries.redaction import redact
from cogward_settings.settings import Settings
from cogward_telemetry import tracing


class _Text(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        return redact(super().format(record))


class _Json(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        line = {
            "time": datetime.fromtimestamp(record.created, UTC).isoformat(),
            "level": record.levelname,
            "logger": record.name,
            "message": redact(record.getMessage()),
        }
        if record.exc_info:
            line["exception"] = redact(self.formatException(record.exc_info))
        return json.dumps(line | tracing.current_ids())


def _ours_or_serious(record: logging.LogRecord) -> bool:
    """Libraries' debug lines can hold the text of requests."""
    return record.levelno >= logging.WARNING or record.name.startswith("cogward")


def configure_logging(settings: Settings) -> None:
    handler = logging.StreamHandler()
    as_json = settings.telemetry.log_format == "json"
    handler.setFormatter(_Json() if as_json else _Text("%(asctime)s %(levelname)s %(name)s: %(message)s"))
    handler.addFilter(_ours_or_serious)
    logging.basicConfig(level=settings.log_level, handlers=[handler], force=True)
