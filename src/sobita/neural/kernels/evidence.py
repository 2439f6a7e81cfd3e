"""What a sentence's examples say about its next token: the candidates, and the features that the gate weighs."""

import numpy as np
from numba import carray

from sobita.core.compiling import kernel
from sobita.neural.kernels.lanes import IMPOSSIBLE, at
from sobita.neural.kernels.layers import dot
from sobita.neural.keys import CHARACTER, CONTEXT, COPIED, FACTS, FIXED_POINT, LENGTH, NORM, PEAK, POSITION, TOKEN
from sobita.neural.vocabulary import HAS_DIGIT, ID_BITS, IS_END, IS_SLOT

FAVOURITES = 4
"""The model's own best tokens, which are the first candidates."""
CANDIDATES = 12
FEATURES = 64
_LONGEST_RUN = 6
_AHEAD = 12  # keys

# The columns of `ties`: how a key relates to the sentence being translated.
_KIND, _PAIR, _PLACE, _FIT, _SPAN_FIT = range(5)
TIES = 5
# The columns of a row's `place`: addresses and sizes of its sentence's and its hypothesis's arrays.
(_STATES, _FACTS, _TIES, _KEYS, _PAIRS, _FOLDED, _KNOWN, _SOURCE, _KINDS, _BONDS, _TRAIL, _ATTENTION, _STEP) = range(13)
# What is summed over the keys of each distinct token.
_COSINE, _MERIT, _SHARP, _SOFT, _COUNT, _RUN, _AFTER_ONE, _AFTER_TWO, _ALIGNED, _ALIGNED_FIT, _SIMILAR = range(11)
_SUMS = 11


@kernel
def relate(facts: np.ndarray, kinds: np.ndarray, folded: np.ndarray, ties: np.ndarray, known: np.ndarray) -> None:
    """Find for each key the source position whose word and neighbours are most like those that the key translated.

    `known` receives, for each source position, the best such fit of any key.
    """
    pair = -1
    for key in range(len(facts)):
        pair += facts[key, POSITION] == 0
        place, best = -1, 0
        for position in range(len(folded)):
            if folded[position] == facts[key, CONTEXT + 2]:
                fit = 1
                for side in (-1, 1):
                    for distance in (1, 2):
                        other = position + side * distance
                        beside = folded[other] if 0 <= other < len(folded) else 0
                        if beside != facts[key, CONTEXT + 2 + side * distance]:
                            break
                        fit += 1
                known[position] = max(known[position], fit)
                if fit > best:
                    place, best = position, fit
        ties[key, _KIND], ties[key, _PAIR], ties[key, _PLACE], ties[key, _FIT] = kinds[key], pair, place, best
    for key in range(len(facts)):  # of this key and the next two, how many translate a word that the sentence has
        ties[key, _SPAN_FIT] = 0
        for later in range(key, key + min(3, facts[key, LENGTH] - facts[key, POSITION])):
            ties[key, _SPAN_FIT] += ties[later, _FIT] > 0


@kernel
def associate(facts: np.ndarray, ties: np.ndarray, folded: np.ndarray, bonds: np.ndarray) -> None:
    """Count in `bonds` [kinds + 1, source + 1] the examples that have both a distinct token and a source token.

    The last row counts those with the source token, and the last column those with the distinct token.
    """
    kinds, length = bonds.shape[0] - 1, len(folded)
    present, counted = np.zeros(length + 1, np.float32), np.zeros(kinds + 1, np.int64)
    first = 0
    while first < len(facts):
        last = first + facts[first, LENGTH]
        for position in range(length):
            found = False
            for key in range(first, last):
                for column in range(CONTEXT, CONTEXT + 5):
                    found |= facts[key, column] == folded[position]
            present[position] = found and folded[position] != 0
        present[length] = 1
        for key in range(first, last + 1):
            kind = ties[key, _KIND] if key < last else kinds
            if counted[kind] != last:
                counted[kind] = last
                for position in range(length + 1):
                    bonds[kind, position] += present[position]
        first = last


@kernel
def foretell(facts: np.ndarray, ties: np.ndarray, pairs: np.ndarray, trail: np.ndarray, known: int) -> None:
    """Fill `trail` from `known` on with a guess, without the model: what the examples say after the same tokens."""
    for length in range(known, len(trail)):
        votes, best = np.zeros(len(facts), np.float32), 0
        for key in range(len(facts)):
            run = _run(facts, key, trail[:length])
            if run:
                kind = ties[key, _KIND]
                votes[kind] += 3.0**run * (0.1 + pairs[ties[key, _PAIR], 0]) ** 2 * (0.3 + ties[key, _FIT])
                if votes[kind] >= votes[ties[best, _KIND]]:
                    best = key
        trail[length] = facts[best, TOKEN]


@kernel
def _run(facts: np.ndarray, key: int, trail: np.ndarray) -> int:
    """How many tokens before a key are those just written. That both start there counts as one more."""
    run = 0
    while run < min(_LONGEST_RUN, facts[key, POSITION], len(trail)):
        if facts[key - run - 1, TOKEN] != trail[len(trail) - run - 1]:
            break
        run += 1
    run += run == facts[key, POSITION] == len(trail)
    return run


@kernel
def _cosines(states: np.ndarray, row: int, keys: np.ndarray, facts: np.ndarray) -> np.ndarray:
    width = states.shape[1]
    scale = FIXED_POINT / np.sqrt(dot(states, row * width, states, row * width, width, 0) + 1e-20)
    cosines = np.empty(len(facts), np.float32)
    for key in range(len(facts)):
        product = dot(states, row * width, keys, key * width, width, (key + _AHEAD) * width)
        cosines[key] = product * scale / max(facts[key, NORM], 1)
    return cosines


@kernel
def _tally(
    cosines: np.ndarray, facts: np.ndarray, ties: np.ndarray, pairs: np.ndarray, folded: np.ndarray,
    attention: np.ndarray, trail: np.ndarray, sums: np.ndarray, chosen: np.ndarray,
) -> tuple[float, float]:  # fmt: skip
    """Sum the evidence for each distinct token into `sums`, and for all into its last row.

    `chosen` [kinds, 2] receives each token's most telling key, and how many tokens before it match those just
    written. Returns the mean and the highest cosine.
    """
    mean, top = 0.0, -1.0
    for cosine in cosines:
        mean, top = mean + cosine / len(cosines), max(top, cosine)
    mean = min(mean, top, 0.99) * len(cosines) / (len(cosines) + 4)
    on_word = np.zeros(len(folded) + 1, np.float32)  # attention on a word wherever it stands; the last is for none
    for position in range(len(folded)):
        for other in range(len(folded)):
            on_word[position] += attention[other] * (folded[other] == folded[position])

    for key in range(len(facts)):
        kind, run = ties[key, _KIND], _run(facts, key, trail)
        gap = (top - cosines[key]) / (1 - mean)
        aligned = on_word[ties[key, _PLACE]] * facts[key, PEAK] / FIXED_POINT
        merit = 10 - gap + 0.04 * min(run, 3) + 0.1 * aligned + 0.05 * pairs[ties[key, _PAIR], 0]
        if merit > sums[kind, _MERIT]:
            sums[kind, _MERIT], chosen[kind, 0], chosen[kind, 1] = merit, key, run
        sums[kind, _COSINE] = max(sums[kind, _COSINE], 2 - gap)
        sums[kind, _RUN] = max(sums[kind, _RUN], run)
        soft = np.exp(np.float32(-gap / 0.12)) if gap < 0.7 else 0.0
        sums[kind, _SOFT] += soft
        sums[kind, _SHARP] += (soft * soft) * (soft * soft)
        sums[kind, _COUNT] += 1
        sums[kind, _AFTER_ONE] += run >= 1
        sums[kind, _AFTER_TWO] += run >= 2
        sums[kind, _ALIGNED] += aligned
        sums[kind, _ALIGNED_FIT] += aligned * soft * ties[key, _FIT]
        sums[kind, _SIMILAR] += pairs[ties[key, _PAIR], 1] ** 2
    for kind in range(len(chosen)):
        for column in range(_SUMS):
            sums[len(chosen), column] += sums[kind, column]
    return mean, top


@kernel
def _nominate(
    logits: np.ndarray, traits: np.ndarray, folded: np.ndarray, facts: np.ndarray, sums: np.ndarray,
    chosen: np.ndarray, tokens: np.ndarray, kinds: np.ndarray,
) -> int:  # fmt: skip
    """Add the examples' best tokens to the model's in `tokens`, note the kind of each, and count them."""
    merits = np.empty(len(chosen), np.float32)
    for kind in range(len(chosen)):
        token = facts[chosen[kind, 0], TOKEN]
        merits[kind] = sums[kind, _MERIT] if logits[token] > IMPOSSIBLE / 2 else 0
        if traits[token, 1] & HAS_DIGIT and facts[chosen[kind, 0], COPIED]:
            present = False  # an example's own number has no place in another sentence
            for word in folded:
                present |= word == traits[token, 0]
            merits[kind] *= present
        for candidate in range(FAVOURITES):
            if tokens[candidate] == token and merits[kind]:
                kinds[candidate], merits[kind] = kind, 0
    count = FAVOURITES
    while count < CANDIDATES:
        best = 0
        for kind in range(len(merits)):
            best = kind if merits[kind] > merits[best] else best
        if not merits[best]:
            break
        tokens[count], kinds[count], merits[best] = facts[chosen[best, 0], TOKEN], best, 0
        count += 1
    return count


@kernel
def describe(
    places: np.ndarray, rows: np.ndarray, surprises: np.ndarray, logits: np.ndarray, totals: np.ndarray,
    states: np.ndarray, attentions: np.ndarray, traits: np.ndarray, tokens: np.ndarray, scores: np.ndarray,
    features: np.ndarray,
) -> None:  # fmt: skip
    """For each of a step's `rows`, complete its candidates and describe them.

    `tokens` and `scores` [rows, CANDIDATES] arrive with the model's favourites and log probabilities in their first
    columns. `features` is [rows, CANDIDATES, FEATURES] and zero. `surprises` holds the model's log probability of
    each row's last token.
    """
    for n in range(len(rows)):
        row, place = rows[n], places[n]
        size, length, step = place[_KEYS], place[_SOURCE], place[_STEP]
        facts = carray(at(place[_FACTS]), (size, FACTS), np.int32)
        ties = carray(at(place[_TIES]), (size, TIES), np.int32)
        pairs = carray(at(place[_PAIRS]), (ties[size - 1, _PAIR] + 1, 3), np.float32)
        folded = carray(at(place[_FOLDED]), length, np.int32)
        known = carray(at(place[_KNOWN]), length, np.int32)
        bonds = carray(at(place[_BONDS]), (place[_KINDS] + 1, length + 1), np.float32)
        trail = carray(at(place[_TRAIL]), step, np.int32)
        earlier = carray(at(place[_ATTENTION]), (step, length), np.float32)
        attention = attentions[row]

        cosines = _cosines(states, row, carray(at(place[_STATES]), size * states.shape[1], np.int8), facts)
        sums, chosen = np.zeros((place[_KINDS] + 1, _SUMS), np.float32), np.zeros((place[_KINDS], 2), np.int32)
        mean, top = _tally(cosines, facts, ties, pairs, folded, attention, trail, sums, chosen)
        kinds = np.zeros(CANDIDATES, np.int32)
        for candidate in range(CANDIDATES):
            kinds[candidate] = -1
        count = _nominate(logits[row], traits, folded, facts, sums, chosen, tokens[n], kinds)

        covered = np.zeros(length, np.float32)
        words, left, content, familiar, familiar_here, closest = 1e-6, 0.0, 0.0, 0.0, 0.0, 0.0
        for position in range(length):
            for before in range(step):
                covered[position] += earlier[before, position]
            if folded[position]:
                words, content = words + 1, content + attention[position]
                left += max(0.0, 1 - 3 * covered[position])
                familiar, familiar_here = (
                    familiar + known[position],
                    familiar_here + attention[position] * known[position],
                )
        seen_here, slots_left = 0.0, 0.0
        for position in range(length):
            seen_here += attention[position] * min(bonds[-1, position], 6)
            slots_left += folded[position] == traits[-1, 0]
        for before in range(step):
            slots_left -= traits[trail[before], 1] & IS_SLOT > 0
        for pair in range(len(pairs)):
            closest = max(closest, pairs[pair, 0])
        everything, favourite = sums[len(chosen)], tokens[n, 0]
        about_step = (
            np.exp(np.float64(scores[n, 0])), np.exp(np.float64(scores[n, 1])), max(surprises[n], -20.0) / 5,
            1 - (1 - top) / (1 - mean), closest, min(step / words, 3.0), left / words, min(slots_left, 2.0), content,
            familiar / words / 3, familiar_here / 3, 1.0 * (step == 0), np.log1p(len(pairs)) / 3,
            np.log1p(1.0 * everything[_SOFT]) / 2, np.log1p(1.0 * everything[_AFTER_ONE]) / 2,
            seen_here / 3, np.log1p(1.0 * everything[_ALIGNED]) / 2,
            sums[kinds[0], _COSINE] - 1.0 if kinds[0] >= 0 else 0.0,
        )  # fmt: skip

        for candidate in range(count):
            token, kind, out = tokens[n, candidate], kinds[candidate], features[n, candidate]
            scores[n, candidate] = score = logits[row, token] - totals[row]
            in_source, attended, unwritten, written, repeats = 0.0, 0.0, 0.0, 0.0, 0.0
            for position in range(length):
                if folded[position] == traits[token, 0]:
                    in_source, attended = 1.0, attended + attention[position]
                    unwritten = max(unwritten, 1 - covered[position])
            for before in range(step):
                if traits[trail[before], 0] == traits[token, 0]:
                    written += 1
                    repeats = max(repeats, 1.0 * (before == step - 1 or trail[before - 1] == trail[step - 1]))
            flags = traits[token, 1]
            about_token = (
                max(score, -30.0) / 8, np.exp(np.float64(score)), 1.0 * (candidate == 0),
                1.0 * (traits[token, 0] == traits[favourite, 0]), in_source, attended, unwritten, min(written, 3.0) / 2,
                repeats, 1.0 * (flags & 1), 1.0 * (flags >> 1 & 1), 1.0 * (flags >> 2 & 1), 1.0 * (flags >> 3 & 1),
                1.0 * (flags & IS_SLOT > 0), 1.0 * (flags & IS_END > 0), min(traits[token, 2], 12) / 6,
            )  # fmt: skip
            for i in range(len(about_step)):
                out[i] = about_step[i]
            for i in range(len(about_token)):
                out[len(about_step) + i] = about_token[i]
            if kind < 0:
                continue

            key, own = chosen[kind, 0], sums[kind]
            pair, position = pairs[ties[key, _PAIR]], ties[key, _PLACE]
            tokens[n, candidate] |= np.int64(facts[key, CHARACTER]) << ID_BITS
            remaining = facts[key, LENGTH] - facts[key, POSITION]
            follows, implies, bound, bound_ahead = 0.0, 0.0, 0.0, 0.0
            for other in range(length):
                both, with_word, with_token = bonds[kind, other], bonds[-1, other], bonds[kind, length]
                follows += attention[other] * both / (with_word + 0.5)
                implies += attention[other] * both / (with_token + 0.5)
                dice = 2 * both / (with_word + with_token + 1)
                bound, bound_ahead = max(bound, dice), max(bound_ahead, dice * (1 - 2 * covered[other]))
            about_keys = (
                1.0, 3.0 * (own[_COSINE] - 2), 1 - (1 - cosines[key]) / (1 - mean), 3.0 * (own[_MERIT] - 10),
                own[_SHARP] / (everything[_SHARP] + 1e-6), own[_SOFT] / (everything[_SOFT] + 1e-6),
                np.log1p(1.0 * own[_SOFT]), np.log(1.0 * own[_COUNT]) / 2, own[_SIMILAR] ** 0.5 / 2,
                chosen[kind, 1] / 3, 1.0 * (chosen[kind, 1] > 0), own[_RUN] / 3.0,
                own[_AFTER_ONE] / (everything[_AFTER_ONE] + 0.5), own[_AFTER_TWO] / (everything[_AFTER_TWO] + 0.5),
                2 * follows, own[_ALIGNED_FIT] / (everything[_ALIGNED_FIT] + 0.2),
                1.0 * pair[0], 1.0 * pair[1], 2 * implies, 1.0 * (position >= 0), ties[key, _FIT] / 3,
                ties[key, _SPAN_FIT] / min(3, remaining), 1.0 * attention[position] if position >= 0 else 0.0,
                min(1.0 * covered[position], 2.0) if position >= 0 else 0.0, facts[key, PEAK] / FIXED_POINT,
                2 * bound, facts[key, COPIED] * (1 - in_source), min(remaining, 10) / 5,
                1.0 * (facts[key, POSITION] == 0), 2 * bound_ahead,
            )  # fmt: skip
            for i in range(len(about_keys)):
                out[len(about_step) + len(about_token) + i] = about_keys[i]
