"""An agent's message, which may still be growing."""

import re

from textual.containers import VerticalGroup
from textual.content import Content
from textual.widgets import Static

from cogward_cli.tui.looks import text

_PIECE = re.compile(r".{1000}.*?(?<=[^\r\n])(?=\r?\n)|.+", re.DOTALL)
_DRAW_EVERY = 0.1  # Seconds. Scrolling paints the whole screen.


class Said(VerticalGroup):
    """It is kept in pieces of whole lines, so that a new word lays out only the last piece again."""

    def __init__(self) -> None:
        super().__init__(classes="said")
        self.words, self._ending, self._due = "", Content(), False
        self._pieces: list[tuple[Static, tuple[str, Content]]] = []

    def grow(self, words: str) -> None:
        self.words = words
        if not self._due:
            self._due = True
            self.set_timer(_DRAW_EVERY, self._draw)

    async def finish(self, words: str, ending: Content) -> None:
        self.words, self._ending = words, ending
        await self._draw()

    async def _draw(self) -> None:
        self._due = False
        *whole, last = [
            piece.removeprefix("\r").removeprefix("\n") for piece in _PIECE.findall(self.words.strip())
        ] or [""]
        wanted = [*((piece, Content()) for piece in whole), (last, self._ending)]
        known, self._pieces = self._pieces, []
        for number, piece in enumerate(wanted):
            widget, shown = known[number] if number < len(known) else (Static(markup=False), None)
            if shown != piece:
                widget.update(text(piece[0]) + piece[1])
            self._pieces.append((widget, piece))
        for widget, _ in known[len(wanted) :]:
            widget.remove()
        if added := [widget for widget, _ in self._pieces[len(known) :]]:
            await self.mount_all(added)
