"""Where a JDK is looked for."""

from types import SimpleNamespace

import pytest

from core.targets.base import BuildOptions, Missing
from core.targets.java.toolchain import find_jdk, java_of
from tests.fakes import program


def jdk(home, version, release=True):
    (home / "bin").mkdir(parents=True)
    for name in "java", "javac":
        program(home / "bin" / name, f"print('javac {version}')")
    if release:
        (home / "release").write_text(f'IMPLEMENTOR="x"\nJAVA_VERSION="{version}"\n')
    return home


@pytest.fixture(autouse=True)
def bare_machine(monkeypatch, tmp_path):
    monkeypatch.delenv("JAVA_HOME", raising=False)
    for variable in "PATH", "HOME", "PROGRAMFILES":
        monkeypatch.setenv(variable, str(tmp_path))


def found(**chosen):
    return find_jdk(BuildOptions(toolchains=chosen))


def test_without_one_it_says_what_to_install():
    assert "Install a JDK" in found().advice


def test_the_choice_comes_first_then_java_home_then_path(monkeypatch, tmp_path):
    monkeypatch.setenv("PATH", str(jdk(tmp_path / "a", "17.0.2", release=False) / "bin"))
    assert found().description == "JDK 17.0.2"
    monkeypatch.setenv("JAVA_HOME", str(jdk(tmp_path / "b é", "21")))
    assert java_of(found()) == tmp_path / "b é/bin/java"
    home = jdk(tmp_path / "c", "11.0.1")
    for chosen in home, home / "bin", home / "bin/javac", home / "bin/java":
        assert found(java=chosen).description == "JDK 11.0.1"
    assert "preferences" in found(java=tmp_path / "nothing").advice


def test_an_old_or_broken_one_is_passed_over(monkeypatch, tmp_path):
    monkeypatch.setenv("JAVA_HOME", str(jdk(tmp_path / "old", "1.8.0_472")))
    stub = jdk(tmp_path / "stub", "", release=False) / "bin"
    program(stub / "javac", "raise SystemExit('Unable to locate a Java Runtime.')")
    monkeypatch.setenv("PATH", str(stub))
    assert isinstance(found(), Missing)


@pytest.mark.parametrize(
    ("system", "place"),
    [
        ("win32", "Eclipse Adoptium/jdk-{}-hotspot"),
        ("darwin", "Library/Java/JavaVirtualMachines/temurin-{}.jdk/Contents/Home"),
    ],
)
def test_the_newest_in_the_systems_own_place_is_found(monkeypatch, tmp_path, system, place):
    for version in "9.0.4", "21.0.3", "17.0.11":
        jdk(tmp_path / place.format(version), version)
    monkeypatch.setattr("core.targets.java.toolchain.sys", SimpleNamespace(platform=system))
    assert found().description == "JDK 21.0.3"
