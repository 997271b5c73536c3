import ast
import re
from contextlib import contextmanager
from pathlib import Path

import pytest

from haversack import HaversackError


@contextmanager
def refused(code, match=None):
    with pytest.raises(HaversackError, match=match) as caught:
        yield caught
    assert caught.value.code == code


async def run_examples(heading, **given):
    """Runs the code under a heading of the manual, and returns its variables."""
    page = (Path(__file__).parents[3] / "docs/python.md").read_text(encoding="utf-8")
    section = page.split(f"\n## {heading}\n")[1].split("\n## ")[0]
    code = "\n".join(re.findall(r"```python\n(.*?)```", section, re.DOTALL))
    await eval(compile(code, "docs/python.md", "exec", ast.PyCF_ALLOW_TOP_LEVEL_AWAIT), given)
    return given
