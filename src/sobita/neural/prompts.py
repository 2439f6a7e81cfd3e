"""How each family is told which languages to translate between."""

import re
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from sobita.core.errors import InputError, ModelError
from sobita.neural.families import read_json
from sobita.neural.pieces import Pieces
from sobita.text.languages import base, english_name, normal

_TAG = re.compile(r">>(\w+)<<|__([a-z]{2,3})__|<2([\w-]+)>|([a-z]{3}_[A-Z][a-z]{3})")
_T5_TASK = re.compile(r"translation_([a-z]+)_to_([a-z]+)")
_OPUS_PAIR = re.compile(r"opus-mt-(?:tc-(?:big|base)-)?([a-z]{2})-([a-z]{2})\b")
_FARTHEST_RELATIVE = 15  # in langcodes' measure: regions and macrolanguages, but not other scripts


class Prompt(NamedTuple):
    prefix: tuple[int, ...] = ()
    """Stands before the source."""
    opening: tuple[int, ...] = ()
    """Is forced at the start of the output."""


class Prompts:
    def __init__(self, folder: Path, name: str, kind: str, source: Pieces, target: Pieces) -> None:
        self._name, self._kind, self._source, self._target = name, kind, source, target
        self._tags = {found[found.lastindex or 0]: found[0] for found in map(_TAG.fullmatch, source.ids) if found}
        config = read_json(folder / "config.json")
        tasks = {_T5_TASK.fullmatch(task): value for task, value in (config.get("task_specific_params") or {}).items()}
        self._prefixes = {(task[1], task[2]): value.get("prefix") for task, value in tasks.items() if task}
        self.pairs = [] if self._tags else list(self._prefixes)
        """The language pairs that the checkpoint is for; none if it does not say, or has many."""
        if kind == "marian" and not self._tags:
            settings, named = read_json(folder / "tokenizer_config.json"), _OPUS_PAIR.search(name)
            stated = str(settings.get("source_lang")), str(settings.get("target_lang"))
            self.pairs = [(named[1], named[2])] if named else [stated] * all(len(code) == 2 for code in stated)

    def prompt(self, source: str, target: str) -> Prompt:
        pair = base(source), base(target)
        if self.pairs and pair not in self.pairs:
            known = ", ".join(" to ".join(pair) for pair in self.pairs)
            raise ModelError(f"{self._name} translates {known}, but not {source} to {target}")
        if self._kind == "m2m_100":
            return Prompt((self._source.ids[self._tag(source)],), (self._target.ids[self._tag(target)],))
        if self._kind == "marian":
            return Prompt((self._source.ids[self._tag(target)],) if self._tags else ())
        if self._tags:
            prefix = self._tag(target)
        else:
            prefix = self._prefixes.get(pair) or f"translate {english_name(source)} to {english_name(target)}:"
        return Prompt(tuple(self._source.ids[piece] for piece in self._source.split(prefix.strip())[0]))

    def any_prompt(self) -> Prompt:
        """A prompt for some pair that the model knows."""
        for pair in (*self.pairs, ("en", "de"), *((code, code) for code in self._tags)):
            with suppress(ModelError, InputError):
                return self.prompt(*pair)
        return Prompt()

    def _tag(self, language: str) -> str:
        import langcodes

        wanted = normal(language)
        if exact := self._tags.get(wanted.replace("-", "_")):
            return exact
        ranked = []
        for code, tag in self._tags.items():
            try:
                ranked.append((langcodes.tag_distance(wanted, normal(code)), len(code), tag))
            except InputError:
                continue  # a group of languages, or a model's own code
        if not ranked or min(ranked)[0] > _FARTHEST_RELATIVE:
            raise ModelError(f"{self._name} does not know the language {language}")
        return min(ranked)[2]
