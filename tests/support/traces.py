"""A document to erase, and the search for what is left of it."""

import subprocess
import sys
from pathlib import Path

SECRET = "The quixotic zeppelin Vexmoor carries 9137 barrels."
WORDS = [b"quixot", b"exmoor", b"zeppelin"]


def found_under(folder, traces):
    """Read in another process, since closing an SQLite file here would drop this one's locks on it."""
    script = "import sys; [sys.stdout.buffer.write(open(path, 'rb').read()) for path in sys.argv[1:]]"
    stored = subprocess.check_output([sys.executable, "-c", script, *filter(Path.is_file, folder.rglob("*"))])
    return [trace for trace in traces if trace in stored]


def vector_traces(engine, document):
    rows = [row for _, matrix in engine.library.vectors.of_document("minilm", document) for row in matrix]
    return [form.tobytes()[:32] for row in rows for form in (row, row.astype("<f2"))]
