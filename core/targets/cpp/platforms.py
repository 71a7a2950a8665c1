"""The systems that C++ is built for, and how this machine runs their programs."""

import platform
import shutil
import sys
from dataclasses import dataclass

from core.targets.base import Missing


@dataclass(frozen=True)
class Platform:
    system: str  # linux, windows or macos
    processor: str

    @classmethod
    def named(cls, name: str | None) -> Platform:
        """One of `core.request.PLATFORMS`, or this machine."""
        if name:
            return cls(*name.split("-"))
        processor = platform.machine().lower()
        return cls(
            {"win32": "windows", "darwin": "macos"}.get(sys.platform, "linux"),
            {"amd64": "x86_64", "arm64": "aarch64"}.get(processor, processor),
        )

    @property
    def is_host(self) -> bool:
        return self == Platform.named(None)

    def library(self, name: str) -> str:
        return f"lib{name}." + {"linux": "so", "windows": "dll", "macos": "dylib"}[self.system]

    def program(self, name: str) -> str:
        return f"{name}.exe" if self.system == "windows" else name

    def zig_target(self, for_program: bool = False) -> str:
        """A Linux program is static, so that it runs on any Linux and under a bare emulator."""
        linux = "linux-musl" if for_program else "linux-gnu.2.17"
        suffix = {"linux": linux, "windows": "windows-gnu", "macos": "macos.11.0"}[self.system]
        return f"{self.processor}-{suffix}"

    def launcher(self) -> list[str] | Missing:
        """What goes before a program's path on this machine."""
        if self.is_host:
            return []
        if self.system == "macos":
            return Missing("It needs a Mac: run the program there for its self-test.")
        if self.system == "windows":
            names, package = ["wine", "wine64"], "Wine"
        else:
            names, package = [f"qemu-{self.processor}{end}" for end in ("", "-static")], "qemu-user"
        if found := next(filter(None, map(shutil.which, names)), None):
            return [found]
        return Missing(f"Install {package} to run it here, or run the program's self-test there.")
