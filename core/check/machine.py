"""The computer that the times were measured on."""

import platform
import re
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

from core.report import Machine


def this_machine() -> Machine:
    cpu = ""
    with suppress(OSError):
        cpu = _cpu()
    return Machine(cpu or platform.machine(), f"{platform.system()} {platform.machine()}")


def _cpu() -> str:
    if sys.platform == "darwin":
        command = ["/usr/sbin/sysctl", "-n", "machdep.cpu.brand_string"]
        return subprocess.run(command, capture_output=True, text=True, check=False).stdout.strip()
    if sys.platform == "linux":
        named = re.search(r"^model name\s*: (.*)", Path("/proc/cpuinfo").read_text(), re.MULTILINE)
        return named[1].strip() if named else ""
    return platform.processor()
