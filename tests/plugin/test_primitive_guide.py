import re
from pathlib import Path

from napari.components import ViewerModel

GUIDE = Path(__file__).parents[2] / "docs" / "primitives.md"


def test_the_guides_examples_run_and_find_what_it_says(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    scope = {"viewer": ViewerModel()}
    for block in re.findall(r"```python\n(.*?)```", GUIDE.read_text("utf-8"), re.DOTALL):
        exec(block, scope)
    assert len(scope["found"].points) == 25
    assert len(scope["doors"].vertices) == 4
    assert len(scope["wedges"].vertices) == 1
    assert len(scope["ells"].vertices) == 1
    assert scope["points"].features["class"].tolist().count("tip") == 1
    assert scope["viewer"].layers[-1].nshapes == 4
