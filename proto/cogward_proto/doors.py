"""The limits of the OpenAI-compatible and MCP doors. Their formats are those of others."""

from cogward_proto.limits import limit

MAX_CHAT_MESSAGES = limit("Messages in one chat completion request", 10_000, "messages", "400")
MAX_MCP_WAIT = limit("`?wait=` on the MCP door; 45 unless given", 3600, "seconds", "400")
COLLECT_HOURS = limit(
    "Time to collect a door's answer after its run ends", 1, "hour", "the request runs anew"
)
CHAT_DAYS = limit("Time for which a chat's history leads to its thread", 90, "days", "it starts a new thread")
TAINT_HOURS = limit(
    "Time for which untrusted text taints a door's client", 12, "hours", "its calls are clean"
)
