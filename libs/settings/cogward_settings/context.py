"""`context:` in config.yaml."""

from cogward_proto.context import StoreKind
from cogward_settings.section import FilePath, Seconds, Section


class ContextSettings(Section, frozen=True):
    store: StoreKind = "postgres"
    contextd: str = "contextd"  # Contextverse's program: a name on PATH, or an absolute path.
    space: FilePath | None = None  # Its space's folder; by default, the one that it chooses.
    timeout: Seconds = 10  # For one use of the program.
