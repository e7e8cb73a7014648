"""The main table: each tool's CPU time as a multiple of `wc -l`'s, and its peak memory."""

import sys
from dataclasses import dataclass, field
from statistics import median

from check import check_ctxtrace, check_peer
from generator import MB
from inputs import Input
from measure import Command, Failure, gnu_time, output_and_peak, timed
from peers import Peer, as_filter

SLOW_PEER_EVERY = 4  # rounds
DASH = "\N{EN DASH}"


def markdown(head: list[str], rows: list[list[str]], caption: str) -> str:
    rule = ["---", *["---:"] * (len(head) - 1)]
    return "\n".join([*(f"| {' | '.join(row)} |" for row in [head, rule, *rows]), "", caption, ""])


def mebibytes(peak_kib: int | None) -> str:
    return f" ({peak_kib / 1024:,.1f} MiB)" if peak_kib else ""


@dataclass
class Cell:
    """A tool whose answer on one input has been checked."""

    command: Command
    peak_kib: int | None
    slow: bool = False
    caveat: str | None = None
    ratios: list[float] = field(default_factory=list)

    def __str__(self) -> str:
        mark = "\\*" if self.caveat else ""
        return f"{median(self.ratios):.2f}{mark}{mebibytes(self.peak_kib)}"


def peer_cell(peer: Peer, source: Input, expected_tokens: int) -> Cell:
    command = peer.command(source)
    printed, peak = output_and_peak(command)
    try:
        tokens = peer.tokens(printed)
    except (ValueError, KeyError, TypeError) as error:
        raise Failure("printed no token total") from error
    return Cell(command, peak, peer.slow, check_peer(source, tokens, expected_tokens))


def interleave(baseline: Command, cells: list[Cell], runs: int) -> float:
    """Gives each cell its ratios by round, and returns the baseline's median CPU seconds."""
    seconds = []
    timed(baseline)
    for round_number in range(runs):
        seconds.append(timed(baseline).cpu)
        for cell in cells:
            if not cell.slow or round_number % SLOW_PEER_EVERY == 0:
                cell.ratios.append(timed(cell.command).cpu / seconds[-1])
    return median(seconds)


class Table:
    def __init__(self, ctxtrace: str, peers: dict[str, Peer | Failure], runs: int) -> None:
        self.ctxtrace = as_filter(ctxtrace, "--jobs", "1")
        self.peers = peers
        self.runs = runs
        self.rows: list[list[str]] = []
        self.notes = [f"{name}: {why}" for name, why in peers.items() if isinstance(why, Failure)]
        if not gnu_time():
            self.notes.append("Peak memory: needs GNU time")

    def measure(self, source: Input) -> None:
        print(f"timing {source.name}", file=sys.stderr)
        cells = self.checked_cells(source)
        baseline = interleave(as_filter("wc", "-l")(source), list(cells.values()), self.runs)
        size = source.path.stat().st_size
        figures = [str(cells.get(name, DASH)) for name in ["ctxtrace", *self.peers]]
        self.rows.append([source.name, f"{size / MB:,.0f}", f"{baseline * 1000:.1f} ms", *figures])

    def checked_cells(self, source: Input) -> dict[str, Cell]:
        """One untimed run of each tool checks its answer, takes its peak and warms the file."""
        command = self.ctxtrace(source)
        printed, peak = output_and_peak(command)
        tokens = check_ctxtrace(source, printed)
        cells = {"ctxtrace": Cell(command, peak)}
        for name, peer in self.peers.items():
            if isinstance(peer, Failure):
                continue
            try:
                cells[name] = peer_cell(peer, source, tokens)
            except Failure as why:
                self.notes.append(f"{name} on {source.name}: {why}")
            else:
                if caveat := cells[name].caveat:
                    self.notes.append(f"\\* {name} on {source.name}: {caveat}")
        return cells

    def __str__(self) -> str:
        head = ["Input", "MB", "`wc -l`", "ctxtrace", *self.peers]
        caption = f"CPU time as a multiple of `wc -l`, median of {self.runs}; then peak memory."
        return markdown(head, self.rows, caption)
