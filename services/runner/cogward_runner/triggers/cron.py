"""When a schedule is next due. Pure."""

from datetime import UTC, datetime
from zoneinfo import ZoneInfo, available_timezones

from cronsim import CronSim, CronSimError

from cogward_proto.errors import RefusedError, did_you_mean

_NAMED = {
    "@hourly": "0 * * * *",
    "@daily": "0 0 * * *",
    "@weekly": "0 0 * * 0",
    "@monthly": "0 0 1 * *",
    "@yearly": "0 0 1 1 *",
}
_FORM = "give minute, hour, day of month, month and day of week, as in '30 9 * * MON-FRI'"


def zone(name: str) -> ZoneInfo:
    try:
        return ZoneInfo(name)
    except (KeyError, ValueError, OSError):
        hint = did_you_mean(name, available_timezones()) or "; name one such as Europe/Berlin"
        raise RefusedError("invalid", f"there is no time zone {name!r}{hint}") from None


def next_due(cron: str, timezone: str, after: datetime) -> datetime:
    fields = _NAMED.get(cron.strip().lower(), cron)
    if len(fields.split()) != 5:
        raise RefusedError("invalid", f"a schedule has five fields: {_FORM}")
    try:
        times = CronSim(fields, after.astimezone(zone(timezone)))
        # In an hour that is repeated, the next time on the clock may be one that has passed.
        return next(due for due in (local.astimezone(UTC) for local in times) if due > after)
    except CronSimError as error:
        raise RefusedError("invalid", f"{str(error).lower()} in {cron!r}; {_FORM}") from None
    except StopIteration:
        raise RefusedError("invalid", f"{cron!r} names no day that ever comes") from None
