"""From a segment to the bare sentences that an engine translates, and back."""

from collections import deque
from collections.abc import Sequence

from sobita.core.engine import Rendering
from sobita.core.errors import LimitError
from sobita.core.records import MAX_SEGMENT_CHARACTERS, Pair
from sobita.core.slots import MAX_SLOTS, slot
from sobita.text.accelerators import take_accelerator
from sobita.text.bare import Bare, Branch, Code, strip
from sobita.text.capitals import lower_capitals
from sobita.text.icu import Message, general_case, has_choice
from sobita.text.languages import base
from sobita.text.passage import Passage
from sobita.text.sentences import trim, trimmed
from sobita.text.spans import identities


class Segment:
    """`sentences` holds each different sentence that needs an engine, with `core.slots` characters for its codes."""

    def __init__(self, text: str, source: str, target: str) -> None:
        if len(text) > MAX_SEGMENT_CHARACTERS:
            raise LimitError(f"a segment has {len(text):,} characters; the limit is {MAX_SEGMENT_CHARACTERS:,}")
        self._whole = (Message if has_choice(text) else Passage)(text, base(source), base(target))
        self.sentences = list(dict.fromkeys([sentence.text for sentence in self._whole.sentences]))

    def restore(self, renderings: Sequence[Rendering]) -> str:
        """The translated segment, given a rendering for each of `sentences`. Whatever they hold, no code is lost."""
        return self._whole.restore(dict(zip(self.sentences, renderings, strict=True)))


def bare_pair(pair: Pair) -> tuple[str, str]:
    """A memory pair as an engine sees it. A code has the same slot on both sides."""
    source, target, branch = pair.source, pair.target, None
    if has_choice(source):
        source, target, branch = general_case(source), general_case(target), Branch()
    source, accelerator = take_accelerator(source, None)
    if accelerator:
        target, _ = take_accelerator(target, None, expected=accelerator.mark)
    bare_source, bare_target = strip(source, branch), strip(target, branch)
    source, target = bare_source.text, bare_target.text
    if bare_source.codes or bare_target.codes:
        source, target = _with_slots(bare_source, bare_target)
    source, capitals = lower_capitals(source, None)
    return trimmed(source), trimmed(lower_capitals(target, None)[0] if capitals else target)


def _with_slots(source: Bare, target: Bare) -> tuple[str, str]:
    source_characters, target_characters = list(source.text), list(target.text)
    source_slots = _slots(source)
    unused: dict[str, deque[str]] = {}
    for number, (position, code, identity) in enumerate(source_slots):
        source_characters[position] = _slot(number, code)
        unused.setdefault(identity, deque()).append(source_characters[position])
    strangers = []
    for position, code, identity in _slots(target):
        if unused.get(identity):
            target_characters[position] = unused[identity].popleft()
        else:
            strangers.append((position, code))
    # A code that the translator changed, such as a link to a local page, takes the slot that is left over.
    left_over = deque(character for characters in unused.values() for character in characters)
    for number, (position, code) in enumerate(strangers, len(source_slots) - len(left_over)):
        target_characters[position] = left_over.popleft() if left_over else _slot(number, code)
    return "".join(source_characters), "".join(target_characters)


def _slots(bare: Bare) -> list[tuple[int, Code, str]]:
    """The position, code and identity of each slot, leaving out the emoji that `trimmed` removes."""
    start, end = trim(bare.text, 0, len(bare.text))
    codes = [(position, code) for position, code in bare.codes.items() if code.is_slot and start <= position < end]
    keys = identities([code.raw for _, code in codes])
    return [(position, code, key) for (position, code), key in zip(codes, keys, strict=True)]


def _slot(number: int, code: Code) -> str:
    return slot(min(number, MAX_SLOTS - 1), numeric=code.numeric, ordered=code.ordered)
