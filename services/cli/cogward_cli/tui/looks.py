"""Colours, and the styled text that several parts of the screen share."""

from textual.content import Content
from textual.theme import Theme

from cogward_cli.output import safe
from cogward_cli.runs import wording
from cogward_proto.tools import Json

THEME = Theme(
    name="cogward",
    primary="#87afff",
    accent="#87afff",
    foreground="#dadada",
    background="#121212",
    surface="#1c1c1c",
    panel="#303030",
    success="#87d787",
    warning="#ffaf5f",
    error="#ff8787",
    variables={
        "footer-background": "#1c1c1c",
        "footer-key-foreground": "#87afff",
        "footer-description-foreground": "#9e9e9e",
        "block-cursor-background": "#3a3a3a",
        "block-cursor-foreground": "#ffffff",
        "block-cursor-blurred-background": "#303030",
        "block-cursor-text-style": "none",
        "scrollbar": "#444444",
        "scrollbar-background": "#121212",
    },
)
QUIET = "#9e9e9e"
_DIFF = {"green": "$success", "red": "$error", "cyan": "$primary", None: ""}


def text(value: object, style: str = "") -> Content:
    return Content.styled(safe(value).expandtabs(4), style)


def lines(parts: list[Content]) -> Content:
    return Content("\n").join(parts)


def heading(words: str) -> Content:
    return text(words.upper(), f"bold {QUIET}")


def fields(values: Json) -> Content:
    """Names beside short values, and above long ones."""
    width = min(max(map(len, values), default=0), 20)
    rows = []
    for name, value in values.items():
        label, shown = (
            text(wording.one_line(name).ljust(width) + "  ", QUIET),
            wording.in_full(value).splitlines(),
        )
        if len(shown) > 1:
            rows += [label, *(text("  │ ", QUIET) + text(line) for line in shown)]
        else:
            rows.append(label + text(shown[0] if shown else '""'))
    return lines(rows)


def diff(patch: str) -> Content:
    return lines([text(line, _DIFF[wording.diff_colour(line)]) for line in safe(patch).splitlines()])
