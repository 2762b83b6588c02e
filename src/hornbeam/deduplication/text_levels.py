"""How alike two texts are, as one of a few levels, and how many other nodes are as like them."""

import numpy as np
from numpy.typing import NDArray

from hornbeam.deduplication.lists import NO_ITEM, Lists, other_holders, with_item
from hornbeam.deduplication.spelling import FAR, is_plural, is_short_for, typos
from hornbeam.deduplication.words import CONNECTIVE, NUMERAL, OPTIONAL, Texts
from hornbeam.runtime.arrays import Ints, Singles
from hornbeam.runtime.kernels import inline, kernel, subroutine

EQUAL, RESPELLED, PLURAL, TYPO, TYPOS, GARBLED = range(6)
"""As written; but for case, punctuation and order; or with an edit for every ten letters, six, or fewer."""
SHORT, INNER, ENDS, WITHIN, ACRONYM = range(6, 11)
"""Words are abbreviated; one text lacks inner words, first words, or others; it is the other's initials."""
MOSTLY, PARTLY, NUMBERED, DIFFERENT = range(11, 15)
"""Each has words of its own, which weigh under a half, or more; their numerals differ."""
MISSING = -1
_MOST_TEXTS = 8
_INITIAL_SHARE = 0.2
"""About this share of the nodes with the other words would fit an abbreviation too."""


@inline
def _is_acronym(texts: Texts, short: int, long: int) -> bool:
    """Whether a text of one word is the initials of another, whose connectives may be left out."""
    starts, at = texts.starts, texts.letter_starts
    letter, end = at[starts[short]], at[starts[short + 1]]
    if starts[short + 1] - starts[short] > 1 or end - letter < 2:
        return False
    for word in range(starts[long], starts[long + 1]):
        if letter < end and texts.letters[letter] == texts.letters[at[word]]:
            letter += 1
        elif texts.roles[word] != CONNECTIVE:
            return False
    return letter == end  # type: ignore[no-any-return]


@inline
def _leftovers(texts: Texts, text: int, aligned: int) -> tuple[int, float, int, int]:
    """Of the words that no bit marks: their number, their weight, a bit for each role, and the last."""
    count, weight, roles, last = 0, 0.0, 0, NO_ITEM
    for word in range(texts.starts[text], texts.starts[text + 1]):
        if not aligned >> word - texts.starts[text] & 1 and texts.roles[word] != OPTIONAL:
            count, weight = count + 1, weight + texts.bags.weights[texts.words[word]]
            roles, last = roles | 1 << texts.roles[word], texts.words[word]
    return count, weight, roles, last


@inline
def _is_stock(texts: Texts, word: int) -> bool:
    """Whether so many texts have a word that it adds nothing to their length, as "Project" or "Road"."""
    starts = texts.bags.by_item.starts
    return starts[word + 1] - starts[word] >= 10 and texts.bags.weights[word] < 3  # type: ignore[no-any-return]


@inline
def _is_the_word(texts: Texts, text: int) -> bool:
    """Whether a text is an article and one word."""
    first = texts.starts[text]
    return texts.starts[text + 1] == first + 2 and texts.roles[first] == OPTIONAL  # type: ignore[no-any-return]


@inline
def _mistyped(errors: int, length: int) -> int:
    return TYPO if length >= 10 * errors else TYPOS if length >= 6 * errors else GARBLED


@inline
def _outside(texts: Texts, held: Lists, form: int, a: int, b: int) -> int:
    """The nodes outside two groups whose text has this form."""
    count = texts.holders[form]
    for group in (a, b):
        for place in range(held.starts[group], held.starts[group + 1]):
            count -= held.repeats[place] * (texts.forms[held.items[place]] == form)
    return count  # type: ignore[no-any-return]


@subroutine
def text_level(texts: Texts, a: int, b: int) -> tuple[int, tuple[int, int, int], int, int]:
    """The level, the three rarest words in common, a word as mistyped or cut short, and the abbreviations.

    Words are paired greedily: equal ones, then mistyped ones, then abbreviations.
    """
    starts, words, at, letters = texts.starts, texts.words, texts.letter_starts, texts.letters
    rarest, misspelt = (NO_ITEM, NO_ITEM, NO_ITEM), NO_ITEM
    a_first, a_end, b_first, b_end = starts[a], starts[a + 1], starts[b], starts[b + 1]
    if a == b:
        return EQUAL, rarest, misspelt, 0
    whole = typos(letters, at[a_first], at[a_end], at[b_first], at[b_end])
    if whole == 0:
        return RESPELLED, rarest, misspelt, 0
    length = max(at[a_end] - at[a_first], at[b_end] - at[b_first])
    is_one_word = a_end - a_first == 1 and b_end - b_first == 1
    in_a, in_b, errors, plurals, shortened, shared = 0, 0, 0, 0, 0, 0.0
    is_shuffled, has_equal = False, False
    for stage in range(3):
        for x in range(a_first, a_end):
            for y in range(b_first, b_end):
                if in_a >> x - a_first & 1 or in_b >> y - b_first & 1:
                    continue
                has_numeral = texts.roles[x] == NUMERAL or texts.roles[y] == NUMERAL
                if stage == 0:
                    if words[x] != words[y]:
                        continue
                    is_shuffled |= in_b >> y - b_first > 0
                    has_equal |= texts.roles[x] != OPTIONAL
                    if _is_stock(texts, words[x]):
                        length -= at[x + 1] - at[x]
                elif has_numeral and not is_one_word:
                    continue
                elif stage == 1:
                    count = typos(letters, at[x], at[x + 1], at[y], at[y + 1])
                    if count == FAR:
                        continue
                    errors, misspelt = errors + count, min(words[x], words[y])
                    plurals += is_plural(letters, at[x], at[x + 1], at[y], at[y + 1])
                elif has_numeral or not is_short_for(letters, at[x], at[x + 1], at[y], at[y + 1]):
                    continue
                in_a, in_b = in_a | 1 << x - a_first, in_b | 1 << y - b_first
                if stage == 2 and min(at[x + 1] - at[x], at[y + 1] - at[y]) == 1:
                    shortened += 1
                else:
                    word = max(words[x], words[y])
                    if stage == 2:
                        shortened, misspelt = (
                            shortened + 1,
                            words[x if at[x + 1] - at[x] < at[y + 1] - at[y] else y],
                        )
                    rarest, shared = with_item(rarest, word), shared + texts.bags.weights[word]
    a_left, a_weight, a_roles, a_word = _leftovers(texts, a, in_a)
    b_left, b_weight, b_roles, b_word = _leftovers(texts, b, in_b)
    share = shared / (shared + (a_weight + b_weight) / 2 + 1e-9)
    has_numeral = (a_roles | b_roles) >> NUMERAL & 1 == 1 and not is_one_word
    is_respaced = a_left != b_left and shortened == 0 and min(a_left, b_left) + errors > 0
    if has_numeral and share >= 0.2 and min(a_left, b_left) <= 1:
        level = NUMBERED
    elif a_left + b_left + errors == 0 and shared > 0 and (_is_the_word(texts, a) or _is_the_word(texts, b)):
        level = ENDS  # "The door" and "door" may be any two doors.
    elif a_left + b_left == 0 and is_shuffled and words[a_end - 1] == words[b_end - 1]:
        level = INNER  # "Anna Maria Oak" and "Maria Anna Oak", unlike "Oak, Anna", are often two.
    elif a_left + b_left == 0 and shared > 0 and shortened == 0:
        level = RESPELLED if errors == 0 else PLURAL if errors == plurals else _mistyped(errors, length)
    elif not has_numeral and (whole == 1 or (whole == 2 and is_respaced)):
        level = _mistyped(whole, length)
        if a_left == b_left == 1:
            misspelt = min(a_word, b_word)
    elif _is_acronym(texts, a, b) or _is_acronym(texts, b, a):
        level = ACRONYM
    elif shared == 0:
        level = DIFFERENT
    elif a_left + b_left == 0:
        level = SHORT
    elif min(a_left, b_left) > 0 or not has_equal:
        level = MOSTLY if share >= 0.5 else PARTLY if share >= 0.2 else DIFFERENT
    else:
        aligned, last = (in_a, a_end - a_first - 1) if a_left else (in_b, b_end - b_first - 1)
        keeps_head = aligned >> last & 1 and not (a_roles | b_roles) >> CONNECTIVE & 1
        level = (
            WITHIN if (shortened and not aligned & 1) or not keeps_head else INNER if aligned & 1 else ENDS
        )
    return level, rarest, misspelt, shortened


@kernel
def compare_texts(
    texts: Texts,
    held: Lists,
    groups: Ints,
    firsts: Ints,
    seconds: Ints,
    levels: NDArray[np.int8],
    others: Singles,
    support: Singles,
) -> None:
    """For each pair of groups: the best level between their texts, and the other nodes that are as alike.

    `support` is the share of their pairs of texts that agree; or if none does, the lesser count.
    """
    starts, items, repeats = held
    word_starts = texts.bags.by_item.starts
    for pair in range(len(firsts)):
        a, b = firsts[pair], seconds[pair]
        best, best_x, best_y, agreeing, a_total, b_total = DIFFERENT + 1, 0, 0, 0, 0, 0
        best_rarest, best_misspelt, best_shortened = (NO_ITEM, NO_ITEM, NO_ITEM), NO_ITEM, 0
        for x in range(starts[a], min(starts[a + 1], starts[a] + _MOST_TEXTS)):
            a_total, b_total = a_total + repeats[x], 0
            for y in range(starts[b], min(starts[b + 1], starts[b] + _MOST_TEXTS)):
                b_total += repeats[y]
                level, rarest, misspelt, shortened = text_level(texts, items[x], items[y])
                agreeing += repeats[x] * repeats[y] * (level < MOSTLY)
                if level < best or (
                    level == best and repeats[x] * repeats[y] > repeats[best_x] * repeats[best_y]
                ):
                    best, best_x, best_y = level, x, y
                    best_rarest, best_misspelt, best_shortened = rarest, misspelt, shortened
        levels[pair], others[pair] = MISSING if best > DIFFERENT else best, 0
        support[pair] = max(agreeing, 1) / (a_total * b_total) if best < DIFFERENT else min(a_total, b_total)
        if best >= DIFFERENT:
            continue
        form, other = texts.forms[items[best_x]], texts.forms[items[best_y]]
        if best <= GARBLED or best == ACRONYM:
            count = float(
                _outside(texts, held, form, a, b) + (form != other) * _outside(texts, held, other, a, b)
            )
        else:
            count = other_holders(texts.bags, best_rarest, groups, a, b) * (
                _INITIAL_SHARE if best_shortened else 1
            )
        # A word that others use is seldom a typing error or an abbreviation.
        if best_misspelt != NO_ITEM and PLURAL < best <= SHORT:
            own = min(texts.holders[form], texts.holders[other])
            count += max(word_starts[best_misspelt + 1] - word_starts[best_misspelt] - own, 0)
        others[pair] = count
