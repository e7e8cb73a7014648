"""Check ctxtrace's instruction counts against instructions.tsv, or write that table again."""

import argparse
import platform
import subprocess
import sys
import tempfile
from pathlib import Path

import inputs
from measure import Command

TABLE = Path(__file__).with_suffix(".tsv")
TOLERANCE = 0.02
PROFILES = ["tools", "events", "commands"]
VIEWS = {"filter": [], "report": ["report"]}

# The size of the input and the number of instructions, for each input and view.
Counts = dict[tuple[str, str], tuple[int, int]]


def count(binary: Path) -> Counts:
    counts = {}
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        inputs.join_recordings(folder / "recordings")
        for profile in PROFILES:
            inputs.generate(folder / profile, profile, 10)
        for name in ["recordings", *PROFILES]:
            for view, arguments in VIEWS.items():
                # Every line holds the input's path, so the path is relative.
                command = Command([binary, *arguments, name], folder=folder)
                counts[name, view] = (folder / name).stat().st_size, command.instructions()
    return counts


def toolchain() -> str:
    """Names all that a count depends on, apart from the source."""
    rustc = subprocess.check_output(["rustc", "--version"], text=True).split()[:2]
    return ", ".join([" ".join(rustc), " ".join(platform.libc_ver()), platform.machine()])


def write(counts: Counts) -> None:
    lines = [f"# Written by `make instructions` with {toolchain()}"]
    lines.append("input\tview\tbytes\tinstructions\tper_byte")
    for (name, view), (size, instructions) in counts.items():
        lines.append(f"{name}\t{view}\t{size}\t{instructions}\t{instructions / size:.2f}")
    TABLE.write_text("\n".join(lines) + "\n")


def check(counts: Counts) -> None:
    heading, _, *lines = TABLE.read_text().splitlines()
    rows = [line.split("\t") for line in lines]
    listed = {(name, view): int(instructions) for name, view, _, instructions, _ in rows}
    changes = {row: instructions / listed[row] - 1 for row, (_, instructions) in counts.items()}
    for (name, view), change in changes.items():
        print(f"{name:<12}{view:<8}{change:+7.2%}")
    if any(abs(change) > TOLERANCE for change in changes.values()):
        sys.exit(
            f"A count has moved by more than {TOLERANCE:.0%}. If that is intended, or comes from "
            f"another toolchain, run `make instructions`.\n"
            f"This run used {toolchain()}. The table says:\n{heading}"
        )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("binary", type=Path, help="the static binary that `make packages` builds")
    parser.add_argument("--write", action="store_true", help="write the table and check nothing")
    args = parser.parse_args()
    counts = count(args.binary.resolve())
    if args.write:
        write(counts)
    else:
        check(counts)


if __name__ == "__main__":
    main()
