"""Each language's real tool reads odd text back from a literal that follows it in a comment."""

import subprocess

import pytest

from core.targets import templates
from tests.fakes import ODD

TEXT = " ".join(ODD) + " \\"
COMMENT = templates.comment(TEXT)
CPP = f"""#include <stdio.h>
/* {COMMENT} */ // {COMMENT}
int main() {{ fputs({templates.cpp_string(TEXT)}, stdout); }}
"""
JAVA = f"""/** {COMMENT} */ // {COMMENT}
class A {{ public static void main(String[] a) throws Exception {{
  System.out.write({templates.java_string(TEXT)}.getBytes("UTF-8")); System.out.flush(); }} }}
"""
MATLAB = f"""% {COMMENT}
fwrite(1, [{templates.matlab_string(ODD[0])}, {templates.matlab_string(TEXT[len(ODD[0]) :])}]);
"""


@pytest.mark.parametrize(
    ("file", "source", "command"),
    [
        ("a.cpp", CPP, "g++ -std=c++17 -Wall -Werror a.cpp && ./a.out"),
        ("A.java", JAVA, "java A.java"),
        ("a.m", MATLAB, "octave --no-gui --no-init-file -q a.m"),
    ],
    ids=["cpp", "java", "matlab"],
)
def test_text_stays_text(tmp_path, file, source, command):
    (tmp_path / file).write_text(source, "ascii")
    assert subprocess.check_output(["sh", "-c", command], cwd=tmp_path).decode() == TEXT


def test_markdown_keeps_plain_names_and_escapes_markup():
    assert templates.markdown("dense_1") == "dense_1"
    assert templates.markdown("_a_ | <b>\n[c]") == r"\_a\_ \| \<b\>\\n\[c\]"
