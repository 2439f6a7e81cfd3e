"""Articles, prepositions, pronouns and auxiliaries: the words with which no term starts or ends."""

from collections import Counter

from sobita.text.inflection.dictionary import fold

_LISTS = {
    "en": """a about after all already also an and another any are aren't as at be because been before being between
        both but by can can't cannot could couldn't did didn't do does doesn't don't during each either every for from
        had has have he her here his how however i if in instead into is isn't it it's its just may me might more most
        must my neither no nor not now of on once one only onto or other our per please shall she should since so some
        still such than that the their them then there these they this those through to too two under unless until us
        very via was we were what when where whether which while who whose why will with within without won't would
        yet you your""",
    "de": """aber alle allen als am an auch auf aus bei beim bis bitte da das dass dem den der des die dies diese
        diesem diesen dieser dieses durch ein eine einem einen einer eines er es für haben hat ich ihr ihre ihrem
        ihren ihrer im in ins ist kann kein keine keinen konnte können mit muss müssen nach nicht noch nur ob oder
        ohne sein sich sie sind so soll sollen um und unter vom von vor war was wenn werden wie wir wird wurde wurden
        zu zum zur über""",
    "fr": """a au aux avec c' ce ces cet cette d' dans de des doit du elle en est et il ils j' je l' la le les leur
        mais n' ne ni non nous on ont ou par pas peut plus pour qu' que qui s' sa sans se sera ses si son sont sur
        tous tout toutes un une veuillez vos votre vous y à été être""",
    "it": """a ad agli ai al all' alla alle allo che come con d' da dai dal dall' dalla degli dei del dell' della
        delle dello di e ed essere gli ha i il in l' la le lo ma nei nel nell' nella nelle non o per più può questa
        queste questi questo se si sono stata stato su sui sul sull' sulla tra tutte tutti un un' una uno viene è""",
    "es": """a al como con de del el en es esta estas este estos está ha la las le lo los más no o para pero por puede
        que se ser si sin sobre son su sus todas todos un una y""",
}
_MEANINGFUL = """after all already also another before between both each every more most one only other some two under
    until without alle allen bis nach noch nur ohne unter vor über plus sans tous tout toutes più tutte tutti más sin
    todas todos"""
MEANINGFUL = set(_MEANINGFUL.split())
"""Function words that a translation cannot do without."""


def function_words(language: str, sentences: list[list[str]]) -> set[str]:
    """Folded. For a language without a list: the short, frequent words that hardly ever close a clause."""
    if language in _LISTS:
        return set(_LISTS[language].split())
    seen = Counter(fold(word) for words in sentences for word in words)
    closing = Counter(
        fold(word)
        for words in sentences
        for position, word in enumerate(words, 1)
        if position == len(words) or words[position] in ".,:;!?)。、"
    )
    often = max(20, len(sentences) / 200)
    return {word for word, count in seen.items() if count >= often and len(word) <= 4 and closing[word] < count / 20}
