"""A spreadsheet's values as its number formats show them. Dates are always written year first."""

import datetime
import re
import sys
from decimal import ROUND_HALF_UP, Decimal
from functools import lru_cache

from openpyxl.styles.numbers import is_date_format
from openpyxl.utils.datetime import from_excel

LONGEST_PATTERN = 255  # Excel's own limit.
LAST_DAY = 2_958_465  # 31 December 9999.
_CURRENCY = re.compile(r"\[\$([^-\]]*)[^\]]*\]")
_TOKEN = re.compile(r'"([^"]*)"|\\(.)|\[[^\]]*\]|[_*].|([#0?.][#0?,.]*)|(.)')


def displayed(value: object, pattern: str | None) -> str:
    if isinstance(value, str) or value is None:
        return value or ""
    if isinstance(value, bool):
        return str(value).upper()
    if isinstance(value, datetime.datetime):
        return value.isoformat(" ", "seconds").removesuffix(" 00:00:00").removesuffix(":00")
    if isinstance(value, datetime.time):
        return value.isoformat("seconds").removesuffix(":00")
    if isinstance(value, datetime.timedelta):
        minutes, seconds = divmod(round(value.total_seconds()), 60)
        return f"{minutes // 60}:{minutes % 60:02}:{seconds:02}".removesuffix(":00")
    if not isinstance(value, int | float) or not abs(value) <= sys.float_info.max:
        return str(value)
    if not pattern or pattern == "General" or len(pattern) > LONGEST_PATTERN:
        return f"{value:.15g}"
    if _is_date(pattern):
        return displayed(from_excel(value) if 0 <= value <= LAST_DAY else value, None)
    return _number(value, pattern)


_is_date = lru_cache(maxsize=256)(is_date_format)


def _number(value: float, pattern: str) -> str:
    sections = pattern.split(";")
    own_sign = (
        value < 0 and len(sections) > 1 and any(sign in _CURRENCY.sub("", sections[1]) for sign in "-(")
    )
    parsed = _parsed(sections[own_sign])
    if not parsed:
        return f"{value:.15g}"
    before, digits, after = parsed
    whole, _, fraction = digits.rstrip(",").partition(".")
    thousands = len(digits) - len(digits.rstrip(","))
    amount = Decimal(f"{abs(value):.15g}").scaleb(2 * ("%" in before + after) - 3 * thousands)
    places = len(fraction)
    amount = amount.scaleb(places).to_integral_value(ROUND_HALF_UP).scaleb(-places)
    text = f"{amount:{',' * (',' in whole)}.{places}f}"
    text = text.zfill(whole.count("0") + (places and places + 1))
    return f"{'-' * (value < 0 and not own_sign)}{before}{text}{after}".strip()


@lru_cache(maxsize=256)
def _parsed(section: str) -> tuple[str, str, str] | None:
    """The text before the digits, their pattern and the text after; None for fractions and exponents."""
    texts, digits = [""], []
    for quoted, escaped, number, other in _TOKEN.findall(_CURRENCY.sub(r'"\1"', section)):
        if number:
            digits.append(number)
            texts.append("")
        else:
            texts[-1] += quoted + escaped + other
    return (texts[0], digits[0], texts[1]) if len(digits) == 1 else None
