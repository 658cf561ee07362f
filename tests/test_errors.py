"""An error's cause and remedy are shown on pages too, so command lines belong in its other fields."""

import ast
import re

from tests.support import ROOT

COMMAND_LINE = re.compile(r"(^|[\s(`])(--[a-z]|egm [a-z])")


def test_no_cause_or_remedy_names_a_flag_or_a_command():
    found = []
    for file in ROOT.glob("egm_core/**/*.py"):
        for call in () if "cli" in file.parts else ast.walk(ast.parse(file.read_text(encoding="utf-8"))):
            if isinstance(call, ast.Call) and re.search("Error$|Question$", getattr(call.func, "id", "")):
                texts = [node.value for part in call.args for node in ast.walk(part) if isinstance(node, ast.Constant)]
                found += [(file.name, text) for text in texts if COMMAND_LINE.search(str(text))]
    assert not found
