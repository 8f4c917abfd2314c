"""The examples in the manual run, and what they assert holds."""

import re
from pathlib import Path

import pytest

DOCS = Path(__file__).parents[2] / "docs"
GUIDES = [
    f"guide-{job}.md"
    for job in ("microtubules", "movies", "kymographs", "nanowires", "cells", "volumes", "annotate")
]


@pytest.mark.parametrize("page", ["scripting.md", *GUIDES])
def test_the_examples(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    examples = re.findall(r"```python\n(.*?)```", (DOCS / page).read_text("utf-8"), re.DOTALL)
    assert examples
    exec(compile("\n".join(examples), page, "exec"), {})
