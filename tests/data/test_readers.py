"""One list of tables for --data, the C++ program and the Java program."""

import gzip
import io
import math
import re

import numpy as np
import pandas as pd
import pytest

from core.data.numbers import MISSING
from tests.data import fuzz
from tests.data.readers import FEATURES, IMPUTED, READERS

X = [[1.5, 2000.25, 1], [-0.1, 5, 0], [0.30000000000000004, 9e-30, 0], [7, 8, 1]]
FRAME = pd.DataFrame(X, columns=FEATURES).astype({FEATURES[2]: bool})
CLEAN = FRAME.to_csv(index=False)
HEADER, ROWS = CLEAN.split("\n", 1)
SMALL = [[1, 2, 3], [4, 5, 6]]
LONG = 300  # more rows than decide the layout
NA = IMPUTED


def save_text(**options):
    np.savetxt(stream := io.StringIO(), X, **options)
    return stream.getvalue()


FORMS = {
    "clean": CLEAN,
    "no header": ROWS,
    "semicolons and decimal commas": FRAME.to_csv(index=False, sep=";", decimal=","),
    "semicolons and decimal points": FRAME.to_csv(index=False, sep=";"),
    "tabs and decimal commas": FRAME.to_csv(index=False, sep="\t", decimal=","),
    "quoted decimal commas": FRAME.to_csv(index=False, decimal=","),
    "bars": FRAME.to_csv(index=False, sep="|"),
    "spaces": FRAME.to_csv(index=False, sep=" ").replace("\n", " \n  ").replace(" 5", " \t 5"),
    "spaces around cells": CLEAN.replace(",", " , "),
    "upper case": CLEAN.upper(),
    "lower case": CLEAN.lower(),
    "space for underscore": CLEAN.replace("_", " "),
    "byte order mark": "\ufeff" + ROWS,
    "byte order mark and quotes": "\ufeff" + FRAME.to_csv(index=False, quoting=1),
    "CRLF": CLEAN.replace("\n", "\r\n"),
    "CR": CLEAN.replace("\n", "\r"),
    "no final line end": CLEAN.rstrip(),
    "titles": '"Results" of 2024,,\nSamples,4\n2024-01-31\n\n' + CLEAN,
    "title without header": "Results, March\n" + ROWS,
    "title with as many cells": "Results, March, final\n" + CLEAN,
    "many comments": "# one, two\n# 1,2,3\n" * 20 + CLEAN,
    "separator line": "sep=;\n" + FRAME.to_csv(index=False, sep=";", decimal=","),
    "units": f"{HEADER}\nyears,EUR,\n{ROWS}",
    "savetxt": save_text(),
    "savetxt with header": save_text(delimiter=",", header=HEADER),
    "empty rows": "\n" + CLEAN.replace("\n", "\n,,\n \n"),
    "trailing separator": CLEAN.replace("\n", ",\n"),
    "trailing separator in samples": HEADER + "\n" + ROWS.replace("\n", ",\n"),
    "margins without header": "".join(f",{row},\n" for row in ROWS.split()),
    "thousands commas": CLEAN.replace("2000.25", '"2,000.25"'),
    "thousands points": FRAME.to_csv(index=False, sep=";", decimal=",").replace("2000", "2.000"),
    "thousands spaces": CLEAN.replace("2000", "2\N{NO-BREAK SPACE}000"),
    "minus sign": CLEAN.replace("-0", "\N{MINUS SIGN}0"),
    "pandas index": FRAME.set_axis([7, 3, 90, 4]).to_csv(),
    "pandas index twice": pd.read_csv(io.StringIO(FRAME.to_csv()), dtype=str).to_csv(),
    "numbered header": FRAME.set_axis(range(3), axis=1).to_csv(index=False),
    "numbered header and index": FRAME.set_axis(range(3), axis=1).to_csv(),
    "R row names": FRAME.set_axis(list("wxyz")).to_csv(index_label=False),
    "R row numbers": FRAME.set_axis(list("9274")).to_csv(index_label=False, sep=" ", quoting=2),
}
VALID = {
    **{
        f"{name}, {model}": (model, text, X)
        for name, text in FORMS.items()
        for model in ("unnamed", "named")
    },
    "features in any order": (
        "named",
        FRAME.iloc[:, ::-1].assign(note='x,\n"y"', id=range(4)).to_csv(index=False),
        X,
    ),
    "short UTF-8 text": ("named", "age;monthly_fee;GRÖSSE (\u039cM)\n1;2;3\n4;5;6\n", SMALL),
    "inputs in any order": ("inputs", "input_1_1,AGE,note,Input_1_0\n3,1,a,2\n6,4,b,5\n", SMALL),
    "inputs counted from 1": ("inputs", "input_1[2];input_1[1];age\n3;2;1\n6;5;4\n", SMALL),
    "inputs by prefix": ("inputs", "input_1_u,input_1_v,age\n2,3,1\n5,6,4\n", SMALL),
    "input name repeated": ("inputs", "input_1,input_1,age_0\n2,3,1\n5,6,4\n", SMALL),
    "inputs not named": ("inputs", "u,v,w\n1,2,3\n4,5,6\n", SMALL),
    "sole input by number": ("unnamed", "y,x3,x1,x2\n0,3,1,2\n0,6,4,5\n", SMALL),
    "sole input named like a column": ("unnamed", "z,y,x\n1,2,3\n4,5,6\n", SMALL),
    "numeric features beside an input": ("mixed", "410,400,age\n3,2,1\n6,5,4\n", SMALL),
    "names that start with digits": ("unnamed", "400nm,410nm,420nm\n1,2,3\n4,5,6\n", SMALL),
    "label equal to a name": ("imputing", "a,b,c,d\n1,2,3,a\n4,5,6,d\n", SMALL),
    "first row counts": ("unnamed", "0,1,2\n3,4,5\n", [[0, 1, 2], [3, 4, 5]]),
    "first column counts": ("pair", "1,5\n2,6\n3,7\n", [[1, 5], [2, 6], [3, 7]]),
    "number spellings": ("unnamed", "+1.,.5E+1,-INF\n", [[1, 5, -math.inf]]),
    "late decimal comma": ("pair", "1;2\n" * LONG + "1,5;2\n", [[1, 2]] * LONG + [[1.5, 2]]),
    "late boolean": ("pair", "1,2\n" * LONG + "tRue,2\n", [[1, 2]] * (LONG + 1)),
    "three decimals": ("pair", "1.234;2\n5.678;3\n", [[1.234, 2], [5.678, 3]]),
    **{
        f"missing {spelling!r}": (
            "imputing",
            f"{spelling},{spelling.upper()},3\n4,5,{spelling.title()}\n",
            [[NA, NA, 3], [4, 5, NA]],
        )
        for spelling in MISSING
    },
    "all missing": ("imputing", "a,b,c\n,,\n\n1,2,3\n,,\n", [[NA] * 3, [1, 2, 3], [NA] * 3]),
    "all missing beside text": ("imputing", "a,b,c,d\n,,,u\n1,2,3,v\n", [[NA] * 3, [1, 2, 3]]),
    "decimal commas among many missing values": (
        "imputing",
        "3,5;-0,2;-\n-9,25;-NAN;null\n0,25;NONE;4,5\n",
        [[3.5, -0.2, NA], [-9.25, NA, NA], [0.25, NA, 4.5]],
    ),
    "missing column": ("imputing", ",2,3,\n,5,6,\n", [[NA, 2, 3], [NA, 5, 6]]),
    "blank line in one column": ("scalar", '\n1\n\nNA\n2\n""\n\n', [[1], [NA], [NA], [2], [NA]]),
    "one column with decimal commas": ("scalar", "Size\n1,5\n2,25\n", [[1.5], [2.25]]),
    "one column by name": ("scalar", "id,size\n1,5\n2,25\n", [[5], [25]]),
}

# --data says "row" and quotes with apostrophes; the patterns have the programs' wording.
INVALID = {
    "short row": ("unnamed", "1,2,3\n4,5\n7,8,9\n", "line 2 has 2 cells"),
    "short first row": ("imputing", "1,2\n4,5,6\n7,8,9\n", "line 1 has 2 cells"),
    "long row": ("unnamed", "1,2,3\n4,5,6,7\n7,8,9\n", "line 2 has 4 cells"),
    "late long row": ("unnamed", "1,2,3\n" * LONG + "1,2,3,4\n", "line 301 has 4 cells"),
    "late value in the margin": ("unnamed", "1,2,3,\n" * LONG + "1,2,3,4\n", "4 columns|column 4"),
    "footer": ("unnamed", ROWS + "Total\n", "line 5 has 1 cells"),
    "too few columns": ("unnamed", "1,2\n3,4\n", "2 columns, but the model takes 3"),
    "counting feature and label": ("pair", "1,5,0\n2,6,1\n3,7,0\n", "3 columns"),
    "counting id and label": ("pair", "id,a,y\n0,5,0\n1,6,1\n2,7,0\n", "3 columns"),
    "blank feature and label": ("pair", "1,,0\n2,,1\n", "3 columns"),
    "missing first feature and label": ("imputing", ",2,3,0\n,5,6,1\n", "4 columns"),
    "title and label": ("pair", "Results, March\n5,2,0\n9,4,1\n3,1,1\n", "3 columns"),
    "text": ("unnamed", "1,two,3\n4,5,6\n", 'line 1, column 2.*"two"'),
    "mostly text in the first row": ("unnamed", "1,two,three\n4,5,6\n", "line 1, column 2"),
    "units in the first row": ("pair", "1kg,2m\n4,5\n", 'line 1, column 1.*"1kg"'),
    "spreadsheet errors": ("unnamed", "#REF!,#REF!,#DIV/0!\n4,5,6\n", "line 1, column 1"),
    "text below the header": ("scalar", "size\nlarge\n1\n2\n", 'line 2, column 1.*"large"'),
    "hexadecimal": ("unnamed", ROWS + "0x10,1f,1\n", 'line 5, column 1.*"0x10"'),
    "second header": ("named", CLEAN + CLEAN, "line 6, column 1"),
    "both decimal marks": ("pair", "1.5;2\n1,5;2\n", 'line 2, column 1.*"1,5"'),
    "ambiguous comma": ("pair", '1,2\n"1,234",6\n', 'line 2, column 1.*"1,234"'),
    "ambiguous point": ("pair", "950;2\n1.234;6\n", '"1.234".* is ambiguous'),
    "ambiguous first row": ("pair", "0,1\n0.5,0.9\n1.5,0.1\n", "line 1 is ambiguous"),
    "unclosed quote": ("pair", '1,2\n3,4\n5,"6\n', "line 3: a quotation mark"),
    "stray quotes": ("scalar", 'size,a\n1,"5 in\n2,"6 in\n3,x\n', "line 2: a quotation mark"),
    "absent feature": ("named", CLEAN.replace("age", "years"), 'no column "age"'),
    "other names": ("named", "u,v,w\n" + ROWS, 'no column "age"'),
    "repeated feature": ("imputing", "a,b,c,a\n1,2,3,4\n", 'several columns are named "a"'),
    "short header": ("imputing", "c,b,a\n1,2,3,0\n9,5,6,1\n", "3 cells, but the samples have 4"),
    "header of one name": ("imputing", "c\n1,2,3\n", "1 cells, but the samples have 3"),
    "absent input": ("inputs", "input_1_0,input_1_1,years\n1,2,3\n", 'no column "age"'),
    "absent wide input": ("inputs", "u,v,age\n1,2,3\n", '"input_1_0" to "input_1_1"'),
    "skipped number": ("unnamed", "x_0,x_1,x_3\n1,2,3\n", '"x_0" to "x_2"'),
    "surplus number": ("pair", "x_0,x_1,x_2\n1,2,3\n", '"x_0" to "x_1"'),
    "decorated input name": ("inputs", "u,v,Age (years)\n1,2,3\n", 'no column "age"'),
    **{
        f"missing {spelling!r}": ("pair", f"1,2\n3,{spelling}\n", "line 2, column 2 has no value")
        for spelling in MISSING
    },
    "header only": ("named", HEADER, "no samples|no rows of numbers"),
    "empty": ("named", "", "no samples|is empty"),
}


@pytest.fixture(params=READERS)
def read_table(request, tmp_path):
    def read_table(model, text):
        (path := tmp_path / "table.csv").write_bytes(text.encode())
        return READERS[request.param](model, path)

    return read_table


@pytest.mark.parametrize("case", VALID)
def test_a_valid_table_gives_its_samples(case, read_table):
    model, text, expected = VALID[case]
    assert read_table(model, text) == expected


@pytest.mark.parametrize("case", INVALID)
def test_an_invalid_table_names_the_cause(case, read_table):
    model, text, pattern = INVALID[case]
    message = read_table(model, text)
    assert isinstance(message, str), message
    assert re.search(pattern, message.replace("row ", "line ").replace("'", '"')), message


@pytest.mark.parametrize("reader", ["cpp", "java"])
@pytest.mark.parametrize(
    "content",
    [CLEAN.encode("utf-16"), CLEAN.encode("cp1252"), gzip.compress(CLEAN.encode(), mtime=0)],
    ids=["utf-16", "windows-1252", "gzip"],
)
def test_the_programs_ask_for_utf_8(reader, content, tmp_path):
    (path := tmp_path / "table.csv").write_bytes(content)
    assert READERS["python"]("named", path) == X
    assert "UTF-8" in READERS[reader]("named", path)


def test_the_readers_agree_on_random_tables(tmp_path):
    assert [failure for seed in range(150) if (failure := fuzz.check_seed(seed, tmp_path))] == []
