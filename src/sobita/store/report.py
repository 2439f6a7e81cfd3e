"""What an import did."""

from collections import Counter
from dataclasses import dataclass, field

from sobita.core.records import Skipped

_PLACES_PER_REASON = 3
_MOST_REASONS = 50


@dataclass
class ImportReport:
    """`reasons` counts the skipped rows by reason, and `places` has the first few of each."""

    added: int = 0
    duplicates: int = 0
    reasons: Counter[str] = field(default_factory=Counter)
    places: dict[str, list[str]] = field(default_factory=dict)

    @property
    def skipped(self) -> int:
        return self.reasons.total()

    def skip(self, row: Skipped) -> None:
        reason = row.reason if row.reason in self.reasons or len(self.reasons) < _MOST_REASONS else "other reasons"
        self.reasons[reason] += 1
        if self.reasons[reason] <= _PLACES_PER_REASON:
            self.places.setdefault(reason, []).append(row.place)

    def details(self) -> list[str]:
        """A line for each reason, commonest first."""
        return [
            f"{count:,} skipped: {reason} ({'; '.join(self.places[reason])}{'; ...' * (count > _PLACES_PER_REASON)})"
            for reason, count in self.reasons.most_common()
        ]

    def __str__(self) -> str:
        return f"{self.added:,} added, {self.duplicates:,} duplicate, {self.skipped:,} skipped"
