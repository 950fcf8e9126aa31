"""Words, months and years as they stand in running text. `terms` has the patterns of the keyword index."""

import re

WORD = re.compile(r"\w+")
LETTERS = re.compile(r"[^\W\d_]+")
# These two are for building other patterns from.
MONTH = r"(?:Jan|Feb|Mar|Apr|May|Jun|Jul|Aug|Sep|Oct|Nov|Dec)[a-z]*\.?"
MODERN_YEAR = r"(?:19|20)\d\d"  # Among figures, 1750 is more often an amount.
