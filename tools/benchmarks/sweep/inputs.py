"""Generated inputs. The same seed gives the same ones."""

import json
from itertools import accumulate, count
from pathlib import Path
from random import Random

_VOCABULARY = 3000


class Inputs(Random):
    def __init__(self, seed: str) -> None:
        super().__init__(seed)
        self._numbers = count()
        self._words = [self._coined() for _ in range(_VOCABULARY)]
        self._weights = list(accumulate(1 / (rank + 1) for rank in range(_VOCABULARY)))  # As in real text.

    def _coined(self) -> str:
        return "".join(
            self.choice("bcdfghklmnprstvz") + self.choice("aeiou") for _ in range(self.randint(2, 3))
        )

    def name(self) -> str:
        """One that has not been given before."""
        return f"{self.choice(self._words)}{next(self._numbers)}"

    def words(self, many: int) -> str:
        return " ".join(self.choices(self._words, cum_weights=self._weights, k=many))

    def lines(self, many: int) -> str:
        return "".join(
            f"{'    ' * self.randrange(3)}{self.words(self.randint(1, 10))}\n" for _ in range(many)
        )

    def prose(self, words: int) -> str:
        """Markdown as models write it: paragraphs, with some headings, lists and code."""
        blocks = []
        while words > 0:
            many = min(words, self.randint(20, 80))
            plain = f"{self.words(many).capitalize()}."
            listed = "\n".join(f"- **{self.words(1)}** {self.words(9)}" for _ in range(many // 10 + 1))
            code = f"```python\n{self.lines(many // 5 + 1)}```"
            blocks.append(self.choice([plain, plain, f"## {self.words(3)}\n\n{plain}", listed, code]))
            words -= many
        return "\n\n".join(blocks) + "\n"

    def steps(self, many: int, tool: str = "read_file", /, **arguments: object) -> str:
        """A message after which the quick model calls a tool so many times, and answers in 60 words."""
        arguments = arguments or ({"path": "note.txt"} if tool == "read_file" else {})
        return f"{self.words(12)} steps={many} tokens=60 tool={tool} args={json.dumps(arguments)}"

    def schema(self) -> dict[str, object]:
        fields = {
            self.name(): {"type": self.choice(["string", "integer", "boolean"]), "description": self.words(8)}
            for _ in range(self.randint(1, 6))
        }
        return {"type": "object", "properties": fields}

    def tree(self, root: Path, files: int) -> list[Path]:
        """A project's source: folders of uneven size and depth, and files of a few to a few hundred lines."""
        folders, made = [root], []
        texts = [self.lines(int(self.lognormvariate(3.8, 1)) + 1) for _ in range(200)]
        for _ in range(files):
            if self.random() < 0.12:
                folders.append(self.choice(folders) / self.name())
                folders[-1].mkdir()
            made.append(self.choice(folders) / f"{self.name()}.{self.choice(['py', 'ts', 'md', 'json'])}")
            made[-1].write_text(f"{made[-1].name}\n{self.choice(texts)}")
        return made

    def rules(self, many: int) -> list[dict[str, object]]:
        """Of every kind, and such that most calls meet none of them."""
        tops = [self.name() for _ in range(8)]
        return [
            {"name": self.name(), **self._rule(f"{self.choice(tops)}/{self.name()}")}
            | {"action": self.choice(["ALLOW", "PROMPT", "DENY"])}
            for _ in range(many)
        ]

    def _rule(self, folder: str) -> dict[str, object]:
        files = self.sample(["read_file", "write_file", "edit_file"], self.randint(1, 2))
        command = [self.choice(["git", "npm", "make", self.name()]), self.name()]
        kinds = [
            {"paths": f"{folder}/"},
            {"tool": files, "arguments": {"path": {"folder": folder}}},
            {"tool": files, "arguments": {"path": {"glob": f"{folder}/**/*.{self.words(1)}"}}},
            {"tool": files, "arguments": {"path": f"*.{self.name()}"}},
            {"tool": files, "arguments": {"path": {"regex": f"^{folder}-[0-9]+$"}}},
            {"tool": "execute_command", "arguments": {"command": {"argv_prefix": command}}},
            {"server": self.words(1), "tool": f"{self.name()}_*"},
            {"tool": f"gear_{self.name()}"},
        ]
        return self.choice(kinds)
