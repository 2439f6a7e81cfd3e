"""Numbers in running text, and the values they may have in any local format."""

import re
from collections import Counter

_GROUP_SPACE = " \u00a0\u202f\u2009'’"
NUMBER = re.compile(rf"\d(?:\d{{0,2}}+(?:[{_GROUP_SPACE}]\d{{3}}(?!\d))+|\d*+)(?:[.,:]\d++)*")
SEPARATOR = re.compile(r"\D")
HALF_DAY = re.compile(r"(?: ?(?:[-–]|to|and|or) ?\d\d?(?::\d\d)?)?\s?([ap])\.?m\b", re.I)
"""What follows the 7 of "7 pm" or "7 to 9 p.m.", for instance."""

_GROUPED = re.compile(
    rf"(\d{{1,3}}(?P<mark>[.,{_GROUP_SPACE}])(?:\d{{2,3}}(?P=mark))*\d{{3}})(?:(?!(?P=mark))[.,](\d+))?"
)
_DECIMAL = re.compile(r"(\d+)[.,](\d+)")
# Style guides spell small numbers out. Each entry gives the stems in English, German, French, Spanish, Italian
# and Estonian.
_SPELLED = {
    "0": r"zero|null|zéro|cero|kein\w*|aucun\w*",
    "1": r"one|once|first|ein\w{0,3}|erst\w+|un[aeo]?|premi\w+|prim\w+|üks|ühe\w*|esim\w+",
    "2": r"two|twice|second\w*|zwei\w*|beide\w?|deux\w*|dos|segund\w+|due|kaks|kahe|teine",
    "3": r"three|third|drei\w*|dritt\w+|trois\w*|tres?|ter[cz]\w+|kolm\w*",
    "4": r"four\w*|vier\w*|quatr\w+|cuatro|quattro|nel[ij]\w*",
    "5": r"five|fifth|fünf\w*|cinq\w*|cinco|viis|viie\w*",
    "6": r"six\w*|sechs\w*|seis?|kuus|kuue\w*",
    "7": r"seven\w*|sieb\w+|sept|siete|sette|seits\w+",
    "8": r"eight\w*|acht\w*|huit\w*|ocho|otto|kaheksa\w*",
    "9": r"nine|ninth|neun\w*|neuf|nueve|nove|üheksa\w*",
    "10": r"ten|tenth|zehn\w*|dix\w*|diez|dieci|küm\w+",
    "11": r"eleven\w*|elf\w*|onz\w+|once|undici|üksteist",
    "12": r"twel\w+|zwölf\w*|douz\w+|doce|dodici|kaksteist|noon|mittag\w*|midi",
}


def spelled(number: str) -> str | None:
    """A pattern for the number as a word, if it is small."""
    return rf"(?i:\b(?:{_SPELLED[number]})\b)" if number in _SPELLED else None


def readings(number: str) -> list[tuple[str, ...]]:
    """Each way to read the number, as the values it then consists of: `1.500` is 1500, or 1.5, or 1 and 500."""
    if not number.isascii():
        number = "".join(str(int(digit)) if digit.isdecimal() else digit for digit in number)
    found: list[tuple[str, ...]] = []
    if grouped := _GROUPED.fullmatch(number):
        found.append((_value(SEPARATOR.sub("", grouped[1]), grouped[3] or ""),))
    if decimal := _DECIMAL.fullmatch(number):
        found.append((_value(decimal[1], decimal[2]),))
    parts = [_value(part) for part in SEPARATOR.split(number)]
    could_be_time_or_date = decimal and len(decimal[1]) <= 2 and len(decimal[2]) == 2 and "." in number
    if not found or could_be_time_or_date or (" " in number and "0" not in parts):
        found.append(tuple(parts[:1] + [part for part in parts[1:] if part != "0" or len(parts) > 2]))
    return found


def _value(whole: str, fraction: str = "") -> str:
    return f"{whole.lstrip('0') or '0'}.{fraction}".rstrip("0").rstrip(".")


def _readings_in_place(match: re.Match[str]) -> list[tuple[str, ...]]:
    found = readings(match[0])
    half_day = HALF_DAY.match(match.string, match.end())
    hour, *minutes = found[-1]
    if len(hour) <= 2 and hour.isdigit() and 1 <= int(hour) <= 12 and (half_day or ":" in match[0]):
        is_morning = half_day and half_day[1] in "aA"
        found.append((str(int(hour) % 12 + (0 if is_morning else 12)), *minutes))
    return found


def missing_numbers(source: str, translation: str) -> list[str]:
    """The numbers of `source` that `translation` does not have in any format."""
    wanted = list(NUMBER.finditer(source))
    if not wanted or [match[0] for match in wanted] == NUMBER.findall(translation):
        return []
    values: Counter[str] = Counter()
    for match in NUMBER.finditer(translation):
        of_this_number: Counter[str] = Counter()
        for reading in _readings_in_place(match):
            of_this_number |= Counter(reading)
        values.update(of_this_number)
    for number in {match[0] for match in wanted} & _SPELLED.keys():
        values[number] += len(re.findall(spelled(number) or "", translation))
    missing = []
    for match in wanted:
        kept = next((reading for reading in _readings_in_place(match) if all(values[v] > 0 for v in reading)), None)
        if kept:
            values.subtract(kept)
        else:
            missing.append(match[0])
    return missing
