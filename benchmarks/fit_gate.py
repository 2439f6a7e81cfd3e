"""Fit the gate that ships with sobita. It sees memories and news dev sets, and nothing medical.

python benchmarks/fit_gate.py DATA [OUTPUT]
"""

import random
import sys
from pathlib import Path

from sets import T5_SMALL, languages, rows

from sobita import Translator
from sobita.core.records import Pair
from sobita.memory.retrieval import Memories
from sobita.neural.fitting import Steps, blank_gate, fit
from sobita.neural.gate import DEFAULT_GATE
from sobita.neural.tuning import Lesson, make_lessons, record, sample

# For each memory: pairs of its own, and news sentences, on which the gate must leave the model alone.
SETS = {"gnome.en-de": (3000, 200), "kde.en-de": (2000, 0), "chat.en-de": (2000, 80), "gnome.en-fr": (1500, 200)}


def steps_of(data: Path, name: str, own: int, news: int) -> list[Steps]:
    translator = Translator(*languages(name), model=T5_SMALL, memory=data / name / "memory.tsv.gz")
    engine, memories, draw = translator.engine, Memories(translator.memories), random.Random(0)
    lessons = make_lessons(engine, memories, sample(memories, own))
    for sentence, target in lessons[::2]:
        near, far = sentence.examples[:4], sentence.examples[4:]
        few = draw.sample(near, min(len(near), 1)) + draw.sample(far, min(len(far), draw.choice((0, 0, 1, 3))))
        lessons.append(Lesson(sentence._replace(examples=few), target))  # as in a memory that has just been started
    others = [Pair(*row[:2]) for row in rows(data / f"news.{name.partition('.')[2]}" / "dev.tsv")[::-1][:news]]
    unchanged = [Lesson(lesson.sentence, None) for lesson in make_lessons(engine, memories, others)]
    return record(engine, lessons) + 2 * record(engine, unchanged)


if __name__ == "__main__":
    steps = Steps.join([one for name, sizes in SETS.items() for one in steps_of(Path(sys.argv[1]), name, *sizes)])
    fit(blank_gate(), steps, epochs=8, rate=6e-3, pull=0.01).save(Path(sys.argv[2]) if sys.argv[2:] else DEFAULT_GATE)
    print(f"fitted on {len(steps.scores):,} tokens")
