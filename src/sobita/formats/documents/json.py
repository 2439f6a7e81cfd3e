"""JSON messages: nested objects and arrays, i18next, Flutter's ARB, FormatJS and browser extensions."""

import json
import re
from collections.abc import Hashable, Iterator
from dataclasses import dataclass, field
from functools import partial

from sobita.core.errors import InputError, LimitError
from sobita.formats.documents import plurals
from sobita.formats.documents.contract import Document, Spot, Unit
from sobita.formats.documents.inline import Code, Coded, coded, marked
from sobita.formats.documents.splice import Cut, Edit, Entry, indentation
from sobita.formats.limits import MAX_NESTING

_STRING = r'"(?:[^"\\]++|\\.)*+"?'
_TOKEN = re.compile(rf'{_STRING}|[\[\]{{}}]|[^\s,:\[\]{{}}"]+')
_COMMENT = r"//[^\r\n]*+|/\*(?:[^*]++|\*(?!/))*+(?:\*/)?"
_LENIENCE = re.compile(rf"({_STRING})|{_COMMENT}|,(?=(?:\s|{_COMMENT})*+[\]}}])")
_PLURAL = re.compile(r"(.*_|)(zero|one|two|few|many|other)", re.DOTALL)
_LINK = re.compile(r"\$t\([^()]*\)|\$[A-Za-z_]\w*\$|@(?:\.\w+)?:(?:\([\w.-]+\)|[\w-]+(?:\.[\w-]+)*)")
_UNICODE_ESCAPE = re.compile(r"\\u(?!00[0-7])")
_LOCALE = "@@locale"


@dataclass(slots=True)
class _Node:
    """A value at `start`..`end`. Its member, key included, starts at `member`."""

    member: int
    start: int
    end: int
    string: str | None = None
    children: dict[str | int, _Node] = field(default_factory=dict)


class Json(Document):
    suffixes = (".json", ".arb")
    keyed = True

    def read(self) -> Iterator[Spot]:
        self._root = self._tree()
        locale = self._root.children.get(_LOCALE)
        self.source = (locale and locale.string) or ""
        self._arb = self.name.lower().endswith(".arb") or locale is not None
        self._ascii_only = not self.encoding.startswith("utf") or (
            self.text.isascii() and _UNICODE_ESCAPE.search(self.text) is not None
        )
        for path, parent, node in self._strings(self._root, ()):
            assert node.string is not None
            # References to other messages, which only these formats have.
            source = coded(marked(node.string, _LINK, lambda match: Code("alone", match[0])))
            form = self._form(parent, path[-1])
            plural = form and plurals.counted(source.text, plurals.category_samples(self.target, form[2]))
            unit = Unit(source.text, key=path, plural=plural or None)
            yield Spot(unit, node.start, node.end, partial(self._render, source))

    def adaptation(self, language: str) -> Iterator[Edit]:
        if locale := self._root.children.get(_LOCALE):
            yield Edit(locale.start, locale.end, json.dumps(language.replace("-", "_")))
        for path, parent, node in self._strings(self._root, ()):
            form = self._form(parent, path[-1])
            if not form or form[2] != "other":
                continue
            value = self.text[node.start : node.end]
            colon = ": " if self.text[node.start - 1] == " " else ":"
            for category in plurals.missing_categories(language, ()):
                if form[1] + category not in parent.children:
                    key = json.dumps(form[1] + category, ensure_ascii=self._ascii_only)
                    yield Edit(node.member, node.member, key + colon + value + self._gap(node))
            one = parent.children[form[1] + "one"]
            if plurals.one_is_several(language) and "count}" in value and "count}" not in (one.string or ""):
                yield Edit(one.start, one.end, value)

    def entries(self) -> Entry:
        return self._entry(self._root)

    def _entry(self, node: _Node) -> Entry:
        blank = not (node.string or "").strip() if node.string is not None else not node.children
        blank = blank and self.text[node.start] in '"n[{'  # a number or a boolean is worth keeping
        entry = Entry(node.member, node.end, self._gap(node), blank)
        if node.children:
            entry.children = {key: self._entry(child) for key, child in node.children.items()}
            entry.tail = max(child.end for child in node.children.values())
        return entry

    def _gap(self, node: _Node) -> str:
        return "," + (indentation(self.text, node.member) or " ")

    def _tree(self) -> _Node:
        """The standard parser checks the text, and a scan of its tokens then says where each value stands."""
        # Comments and trailing commas, which browser extensions and editors allow, are blanked for both.
        strict = _LENIENCE.sub(lambda match: match[1] or " " * len(match[0]), self.text)
        try:
            json.loads(strict, parse_int=str)
        except json.JSONDecodeError as error:
            raise InputError(f"{self.place(error.pos)}: malformed JSON: {error.msg}") from error
        except RecursionError:
            pass  # the scan finds the line
        holder = _Node(0, 0, 0)
        stack, key = [holder], None
        for token in _TOKEN.finditer(strict):
            parent, first = stack[-1], token[0][0]
            if first in "]}":
                stack.pop().end = token.end()
            elif key is None and parent is not holder and self.text[parent.start] == "{":
                key = token
            else:
                node = _Node((key or token).start(), *token.span(), json.loads(token[0]) if first == '"' else None)
                parent.children[json.loads(key[0]) if key else len(parent.children)] = node
                key = None
                if first in "[{":
                    stack.append(node)
                if len(stack) > MAX_NESTING:
                    raise LimitError(f"{self.place(node.start)}: values nest more than {MAX_NESTING} deep, the limit")
        if holder.children[0].string is not None:
            raise InputError(f"{self.name} holds a single string; expected an object or an array of messages")
        return holder.children[0]

    def _strings(
        self, parent: _Node, path: tuple[Hashable, ...]
    ) -> Iterator[tuple[tuple[Hashable, ...], _Node, _Node]]:
        """Each string to translate, with its path and its parent."""
        only = self._message_key(parent)
        for key, node in parent.children.items():
            if (only and key != only) or key == "$schema" or (not path and self._is_metadata(key)):
                continue
            if node.string and node.string.strip():
                yield (*path, key), parent, node
            yield from self._strings(node, (*path, key))

    def _is_metadata(self, key: str | int) -> bool:
        return key == "@metadata" or (self._arb and str(key).startswith("@"))

    def _message_key(self, node: _Node) -> str | None:
        """In an object that describes one message, the key of its text. The rest is for translators."""
        if "defaultMessage" in node.children:
            return "defaultMessage"
        extension = self.name.lower().endswith("messages.json") or "placeholders" in node.children
        described = node.children.keys() <= {"message", "description", "placeholders"}
        return "message" if extension and described and "message" in node.children else None

    def _form(self, parent: _Node, key: Hashable) -> re.Match[str] | None:
        """The stem and the category of a plural key such as `files_one`, if it is one of a set."""
        form = _PLURAL.fullmatch(key) if isinstance(key, str) and not self._arb else None
        if not form or form[1].endswith("ordinal_") or form[1] + "one" not in parent.children:
            return None
        other = parent.children.get(form[1] + "other")
        return form if other and other.string and (form[1] or "{" in other.string) else None

    def _render(self, source: Coded, text: str, cut: Cut) -> str:
        text = source.render(text, cut, str)
        return json.dumps(text, ensure_ascii=self._ascii_only or re.search("[\ud800-\udfff]", text) is not None)
