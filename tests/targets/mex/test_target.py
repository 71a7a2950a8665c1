import shutil
from pathlib import Path

import numpy as np
import pytest
import scipy.io

from core.job import Job
from core.targets.base import BuildOptions, Missing
from core.targets.mex import MexTarget
from tests.targets.cpp.ports import (
    AWKWARD,
    KINDS,
    WARNINGS,
    branched,
    convolutional,
    dense,
    evaluate,
    export,
    exported,
    port_of,
    recurrent,
    run,
)

TARGET = MexTarget()
HELPERS = Path(__file__).parent


def octave(built, code):
    """Runs in the export's folder, with refuses.m at hand."""
    return run(*built.toolchain.command, f"addpath('{HELPERS}');\n{code}", cwd=built.folder).stdout


@pytest.mark.parametrize("kind", KINDS)
def test_run_gives_the_evaluators_answers(kind):
    built = exported(kind, "mex")
    before = set(built.folder.rglob("*"))
    inputs, wanted = built.samples(1031)
    measured = TARGET.run(built.port, built.folder, built.toolchain, inputs, (1, 6), Job())
    assert [y.shape for y in measured.outputs] == [y.shape for y in wanted]
    assert built.measure_error(inputs, measured.outputs) <= built.port.self_test.tolerance
    assert list(measured.seconds_per_sample) == [1, 6]
    assert set(built.folder.rglob("*")) == before


@pytest.mark.parametrize("kind", KINDS)
def test_the_self_test_the_help_and_the_snippet_work(kind):
    built = exported(kind, "mex")
    code = f"test_{built.name}; help {built.name}\n{TARGET.snippet(built.port)}"
    printed = octave(built, f"{code}\nprintf('first: %g', y{'0' * (kind is branched)}(1))")
    zeros = [np.zeros((1, *x.shape)) for x in built.port.graph.inputs]
    assert "self-test passed" in printed
    assert "Nx" + "x".join(map(str, built.port.graph.inputs[0].shape)) in printed
    first = evaluate(built.port.graph, zeros)[0].flat[0]
    assert float(printed.rpartition("first: ")[2]) == pytest.approx(first, abs=1e-4)


def test_every_class_and_orientation_gives_the_same_answer():
    code = """
        x = mod(reshape(1:72, 9, 8), 5);
        [y, label] = dense_net(x);
        assert(class(y), 'double'); assert(size(y), [9 1]); assert(label, 2 + 3 * (y > 0.5));
        assert(dense_net(single(x)), single(y));
        for type = {'int8', 'uint8', 'int16', 'uint16', 'int32', 'uint32', 'int64', 'uint64'}
          assert(dense_net(cast(x, type{1})), y);
        end
        assert(dense_net(int8(-x)), dense_net(-x));
        assert(dense_net(x > 1), dense_net(double(x > 1)));
        assert(dense_net(x(2, :)), y(2), 1e-6); assert(dense_net(x(2, :)'), y(2), 1e-6);
        assert(dense_net(reshape(x', 1, []), true), y); assert(dense_net(x'(:), true), y);
        assert(dense_net(x, false), y);
        assert(dense_net(1:8), dense_net([1 2 3 4 5 6 7 8]));
        assert(dense_net(eye(8)), dense_net(full(eye(8))));
        assert(dense_net(eye(8)(8:-1:1, :)), dense_net(flipud(full(eye(8)))));
        x(3, 1) = NaN;
        [z, label] = dense_net(x);
        assert(isnan([z(3) label(3)])); assert(z([1 2 4:9]), y([1 2 4:9]));
    """
    octave(exported(dense, "mex"), code)


def test_axes_are_pythons_at_every_batch_size():
    code = """
        for n = [1:9 131]
          x = rand(n, 2, 3, 5);
          ids = randi([0 9], n, 4);
          [y, moved] = branched_net(ids, x);
          assert(size(y), [n 4 3]); assert(moved, permute(x, [1 3 4 2]));
          [~, moved] = branched_net(uint8(ids), single(x));
          assert(moved, single(permute(x, [1 3 4 2])));
          assert(branched_net(ids'(:), permute(x, [4 3 2 1])(:), true), y);
          assert(branched_net(ids(n, :)', reshape(x(n, :), 2, 3, 5)), y(n, :, :), 1e-12);
        end
    """
    octave(exported(branched, "mex"), code)


def test_text_labels_and_threads(tmp_path):
    built = exported(convolutional, "mex")
    [x], [y] = built.samples(203)
    scipy.io.savemat(tmp_path / "x.mat", {"x": x})
    code = f"""
        load('{tmp_path}/x.mat');
        [y, label] = convolutional_net(x);
        convolutional_net('threads', 3);
        [z, same] = convolutional_net(x);
        assert(z, y); assert(same, label); assert(size(label), [203 1]);
        clear convolutional_net
        assert(isempty(strfind(fileread('/proc/self/maps'), 'convolutional_net.mex')));
        assert(convolutional_net(x), y);
        printf('%s|', label{{:}});
    """
    assert octave(built, code).split("|")[:-1] == [AWKWARD[i] for i in y.argmax(1)]


def test_the_state_is_explicit():
    code = """
        x = randn(5, 3, 2);
        [y, last] = recurrent_net('stream', x, []);
        state = [];
        for i = 1:5
          recurrent_net(randn(3, 2), []);
          [z, state] = recurrent_net(x(i, :, :), state);
          assert(z, y(i, :));
        end
        assert(state, last);
        assert(recurrent_net(permute(x(1, :, :), [3 2 1])(:), [], true), y(1, :));
        refuses('size', 'takes 1 sample, not 5', @() recurrent_net(x, []));
        refuses('state', 'not 2', @() recurrent_net(x(1, :, :), [1 2]));
        refuses('class', 'cell', @() recurrent_net(x(1, :, :), {}));
        refuses('usage', '[y, state] = recurrent_net(x, state)', @() recurrent_net(x(1, :, :)));
        refuses('usage', 'help', @() recurrent_net('stream'));
    """
    octave(exported(recurrent, "mex"), code)


def test_wrong_calls_are_errors_with_identifiers():
    code = """
        function three_results(), [a, b, c] = dense_net(1:8); end
        refuses('size', 'must be Nx8, with N > 0 samples along the first dimension, not 8x3', ...
                @() dense_net(ones(8, 3)));
        for x = {[], zeros(0, 8), zeros(8, 0), 1, true, ones(1, 16), ones(1, 1, 8), ...
                 ones(2, 8, 2), zeros([ones(1, 200) 2])}
          refuses('size', 'Nx8', @() dense_net(x{1}));
        end
        for x = {ones(2, 8), ones(1, 9), []}
          refuses('size', 'vector of N*8', @() dense_net(x{1}, true));
        end
        for x = {'abcdefgh', '', num2cell(1:8), struct('a', 1), @sin, containers.Map(), ...
                 complex(ones(1, 8)), sparse(ones(1, 8)), sparse(true(1, 8))}
          refuses('class', 'Argument 1', @() dense_net(x{1}));
        end
        refuses('usage', 'help dense_net', @() dense_net());
        refuses('usage', 'help dense_net', @() dense_net(1:8, 1));
        refuses('usage', 'help dense_net', @() three_results());
        for count = {0, 1.5, NaN, 1e9, [1 2], []}
          refuses('threads', 'whole n', @() dense_net('threads', count{1}));
        end
    """
    octave(exported(dense, "mex"), code)
    code = """
        refuses('token', 'vocabulary', @() branched_net([0 1 2 10], zeros(2, 3, 5)));
        refuses('size', 'holds 3 samples', @() branched_net(zeros(2, 4), zeros(3, 2, 3, 5)));
    """
    octave(exported(branched, "mex"), code)


def test_the_folder_builds_itself_and_says_how(tmp_path):
    built = export(port_of(dense, optimize="size"), "mex", tmp_path / "é 'x' $y", build=False)
    code = "refuses('notBuilt', 'build_dense_net', @() dense_net(1:8));"
    assert "self-test passed" in octave(built, f"{code} build_dense_net; test_dense_net")
    assert not list(built.folder.rglob("*.o"))


def test_zig_builds_it_where_there_is_no_compiler(tmp_path, monkeypatch):
    monkeypatch.setenv("CXX", "no-such-compiler")
    built = export(port_of(dense, optimize="size"), "mex", tmp_path / "é 'x' $y")
    assert b"clang version" in (built.folder / "dense_net.mex").read_bytes()
    assert not list(built.folder.rglob("*.o"))
    code = "test_dense_net; refuses('size', 'Nx8', @() dense_net(1));"
    assert "self-test passed" in octave(built, code)


@pytest.mark.parametrize(
    ("kind", "compiler"), [(convolutional, "g++"), (branched, "clang++"), (recurrent, "clang++")]
)
def test_the_gateway_has_no_warnings(kind, compiler):
    built = exported(kind, "mex")
    headers = run("mkoctfile", "-p", "OCTINCLUDEDIR").stdout.strip()
    flags = ["-std=c++17", "-fsyntax-only", *WARNINGS, "-isystem", headers]
    run(compiler, *flags, f"{built.name}_mex.cpp", cwd=built.folder)


def test_matlab_is_preferred_and_a_wrong_path_is_named(tmp_path):
    matlab = tmp_path / "R2025b" / "bin" / "matlab"
    options = BuildOptions(toolchains={"mex": tmp_path / "R2025b"})
    missing = TARGET.find_toolchain(options)
    assert isinstance(missing, Missing)
    assert "R2025b" in missing.advice
    matlab.parent.mkdir(parents=True)
    matlab.touch(0o755)
    (matlab.parent / "octave-cli").symlink_to(shutil.which("octave-cli"))
    (matlab.parent / "mkoctfile").symlink_to(shutil.which("mkoctfile"))
    found = TARGET.find_toolchain(options)
    assert (found.description, found.command) == ("MATLAB R2025b", (str(matlab), "-batch"))
