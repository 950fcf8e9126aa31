"""Makes awkward text, and changes bytes and XML. Every choice comes from a `random.Random`."""

import copy
from collections.abc import Sequence
from random import Random

from lxml import etree


def words(listed: str) -> list[str]:
    """A bar stands for a space within one entry."""
    return [word.replace("|", " ") for word in listed.split()]


PUMPED_CHARACTERS = 60_000  # Linear work on this much is instant, and quadratic work takes seconds.
ODD = [*"\0\t\n\r\f\v\x1b\x85\xa0\xad\u2028\u200b\u0301\ufeff\ufffe²½٣İßﬁﷺ中。Я😀", "\r\n", "\n\n", "  "]
MARKS = [*"!\"#$%&'()*+,-./:;<=>?@[\\]^_`{|}~€—–−•’“", " | ", "....", "```", "---", "===", "## "]
NUMBERS = words("0 1 -1 7 12 2022 2023 FY22 Q3 1,234 (56) 7.5% $9 1e999 nan inf 65536 2147483648 7.2(b)")
NUMBERS += ["9" * 40, "9" * 5000, "0." + "0" * 40 + "1"]
WORDS = words(
    "a A I the of and or in to Acme Inc. Mr. Table Page Item total revenue cost millions (in|millions) Jan "
    "December|31, year|ended Statements|of Balance|Sheet n/a pump- per|share der und"
)


def text(chance: Random, extra: Sequence[str] = (), longest: int = PUMPED_CHARACTERS) -> str:
    """Now and then a few atoms repeat thousands of times, which is what makes a pattern backtrack."""
    groups = [WORDS, WORDS, NUMBERS, MARKS, ODD, *([extra] * 5 if extra else [])]

    def atoms(count: int) -> str:
        return "".join(chance.choice(chance.choice(groups)) + chance.choice(("", " ")) for _ in range(count))

    made = atoms(chance.randrange(12))
    if chance.randrange(12) == 11:
        unit = atoms(chance.randrange(1, 4))
        made += unit * (longest // len(unit)) + atoms(chance.randrange(3))
    return made


def short(chance: Random, extra: Sequence[str] = ()) -> str:
    return text(chance, extra, 60)[:200]


def lines(chance: Random, extra: Sequence[str] = ()) -> str:
    made = [short(chance, extra) for _ in range(chance.randrange(12))]
    made.insert(chance.randrange(len(made) + 1), text(chance, extra))
    return "\n".join(made)


def damaged(chance: Random, content: bytes, most: int = 4) -> bytes:
    data = bytearray(content)
    for _ in range(chance.randrange(1, most + 1)):
        start = chance.randrange(len(data) + 1)
        end = start + chance.choice((1, 1, 2, 4, 30))
        same_length = [chance.randbytes(end - start), b"\xff" * (end - start), bytes(end - start)]
        data[start:end] = chance.choice([*same_length * 3, b"", data[start:end] * 2])
    return bytes(data[: chance.randrange(len(data) + 1)] if chance.randrange(10) == 9 else data)


def rearranged(chance: Random, content: bytes) -> bytes:
    """XML that is still well-formed, with elements dropped, repeated, nested, moved or refilled."""
    root = etree.fromstring(content)
    for _ in range(chance.randrange(1, 4)):
        elements = list(root.iter(etree.Element))[1:200] or [etree.SubElement(root, "empty")]
        element, other = chance.choice(elements), copy.deepcopy(chance.choice(elements))
        value = "".join(filter(str.isprintable, chance.choice([text(chance), chance.choice(NUMBERS)])))
        match chance.randrange(7):
            case 0:
                element.getparent().remove(element)
            case 1:
                times = chance.choice((1, 3, PUMPED_CHARACTERS // len(etree.tostring(element))))
                for _ in range(times):
                    element.addnext(copy.deepcopy(element))
            case 2:
                element.append(other)
            case 3:
                for _ in range(chance.choice((1, 5, 240))):
                    element = etree.SubElement(element, element.tag, element.attrib)
            case 4 | 5 if element.attrib:
                element.set(chance.choice(element.keys()), value)
            case _:
                element.text = value
    return etree.tostring(root)
