"""What the figures were measured on."""

import os
import platform
import re
from pathlib import Path

from measure import probe


def processor() -> str:
    cpuinfo = Path("/proc/cpuinfo")
    if cpuinfo.exists() and (model := re.search(r"model name\s*: (.+)", cpuinfo.read_text())):
        return model[1]
    return probe("sysctl", "-n", "machdep.cpu.brand_string") or "unknown processor"


def describe() -> str:
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    return f"{processor()}, {cores} cores, {platform.system()} {platform.machine()}"
