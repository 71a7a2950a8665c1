import contextlib
import dataclasses
import itertools
import json
import re
import subprocess
import sys
from pathlib import Path

import pytest

from core import command
from core.errors import Refusal
from core.request import Request
from tests.fakes import ODD

EVERYTHING = Request(
    model=Path("-a b/模型's.h5"),
    output=Path("o u t"),
    targets=("cpp", "java"),
    name="net",
    data=Path("$data.csv"),
    label="-1",
    precision="float64",
    check=False,
    build=False,
    force=True,
    architecture=Path("a.json"),
    shapes=((100, 8), (3,)),
    lambdas={"l": "x[:, -1] == 2", "m": "x**2"},
    plugins=(Path("p.py"), Path("q.py")),
    preprocess=(Path("s.pkl"), Path("pca.pkl")),
    keras_version="2.2.4",
    keras_backend="theano",
    stateful=True,
    input_scale=1 / 127.5,
    input_offset=-1e-7,
    classes=(*ODD, "a,b", " c"),
    platform="linux-aarch64",
    optimize="size",
    java_package="a.b",
    toolchains={"cpp": Path("/my tools/g++")},
)


def parse(*words):
    return command.parse(words, "portgui export", "")[0]


def test_every_field_has_an_option():
    default = vars(Request(Path()))
    assert all(value != default[key] for key, value in vars(EVERYTHING).items())
    assert parse(*command.arguments(EVERYTHING)) == EVERYTHING


def test_the_command_survives_a_real_shell_and_never_forces():
    echo = f"{sys.executable} -c 'import json, sys; print(json.dumps(sys.argv[1:]))'"
    line = command.command_line(EVERYTHING, powershell=False)
    printed = subprocess.check_output(["sh", "-c", line.replace("python -m core.export", echo)])
    assert parse(*json.loads(printed)) == dataclasses.replace(EVERYTHING, force=False)


def test_powershell_gets_its_own_quotes():
    request = Request(Path("it's $x.h5"), targets=("cpp", "mex"), input_scale=1 / 255)
    assert command.command_line(request, powershell=True) == (
        "python -m core.export 'it''s $x.h5' --targets 'cpp,mex' --input-scale '1/255'"
    )


@pytest.mark.parametrize("powershell", [False, True])
def test_a_recorded_command_is_parsed_again(powershell):
    arguments = command.split_command(command.command_line(EVERYTHING, powershell), powershell)
    assert command.parse_recorded(arguments) == dataclasses.replace(EVERYTHING, force=False)
    with pytest.raises(Refusal, match="--help"):
        command.parse_recorded(["m.h5", "--help"])


def test_negative_values_need_no_equals_sign():
    request = parse("m.h5", "--label", "-1", "--input-offset", "-1/2", "-t", "java, cpp")
    assert (request.label, request.input_offset) == ("-1", -0.5)
    assert request.target_keys == ["cpp", "java"]


def test_repeated_lists_are_concatenated():
    line = "m.h5 -t java -t cpp --classes a,b --classes c --label y --label z --name n --name n"
    request = parse(*line.split())
    assert (request.targets, request.classes) == (("java", "cpp"), ("a", "b", "c"))
    assert (request.label, request.name) == ("y,z", "n")


def test_no_option_ignores_an_occurrence():
    arguments = command.arguments(EVERYTHING)
    for flag, value in itertools.pairwise(arguments):
        if re.fullmatch("--[a-z-]+", flag) and not value.startswith("--"):
            with contextlib.suppress(Refusal):
                assert parse(arguments[0], flag, f"{value}1", *arguments[1:]) != EVERYTHING, flag


def test_defaults():
    request = parse("some/pima.h5")
    assert (request.folder, request.port_name) == (Path("pima_port"), "pima_net")
    assert request.target_keys == ["cpp", "mex", "java"]


@pytest.mark.parametrize(
    ("words", "said"),
    [
        ("-t rust", "'rust' is not a target"),
        ("--targets=", "not a list"),
        ("--precision half", "float32, float64"),
        ("--platform amiga", "linux-aarch64"),
        ("--platform linux-aarch64 -t java", "C.. port only"),
        ("--optimize fun", "speed, size"),
        ("--shape 0,8", "--shape: .* not a shape"),
        ("--input-scale 1/0", "not a number"),
        ("--input-scale nan", "finite"),
        ("--lambda x*2", "--lambda: .* then ="),
        ("--label y", "--data"),
        ("--name=", "ASCII letters"),
        ("--java-package java.x", "Java package"),
        ("--data a.csv --data b.csv", "--data: .* a.csv and b.csv"),
        ("--input-scale 2 --input-scale 3", "--input-scale: .* 2.0 and 3.0"),
        ("-o a --output b", "--output: it takes one value"),
        ("--lambda f=x --lambda f=-x", "--lambda: 'f' is set to both x and -x"),
        ("--toolchain cpp=a --toolchain cpp=b", "--toolchain: 'cpp' is set to both"),
        ("--no-such", "--help"),
        ("-o pyproject.toml", "is a file"),
    ],
)
def test_wrong_options_are_refused(words, said):
    with pytest.raises(Refusal, match=said):
        parse("m.h5", *words.split()).validate()
