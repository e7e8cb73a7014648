//! The one table of well-known programs.

use super::bytes::Lexicon;
use super::lines::{self, Lines};
use super::word::ShellWord;

/// What a program is for. The kind decides how a command is named and what its preview shows.
#[derive(Clone, Copy, PartialEq)]
pub enum Kind {
    Unknown,
    PosixShell,
    WindowsShell,
    /// The program runs another program, as `sudo` does. The number says how many operands come
    /// before that program's name, such as the one in `timeout 5 make`.
    Launcher(usize),
    EntersFolder,
    LeavesFolder,
    /// The program prepares the shell for what follows, and prints nothing.
    Prepares,
    /// The program prints a line at most.
    Quiet,
    /// The program prints its own arguments.
    Echoes,
    Reads,
    /// The program reads files through a script, as `sed` and `jq` do.
    Filters,
    Searches,
    Lists,
    /// The program creates files or folders, and prints nothing.
    Creates,
    /// The program copies, moves or deletes files.
    Moves,
    /// The program writes the text that it is given to a file.
    Writes,
    Tests,
    /// The program is a compiler, a linter or a formatter.
    Checks,
    Git,
    /// The program's subcommands are the targets of a build.
    Builds,
    /// The program's subcommands build, test and install code, among other things.
    Toolchain,
    /// The program is a toolchain whose `run` and `exec` are followed by a script or a program.
    Runner,
    /// The program has subcommands, which may do anything.
    Service,
}

/// What a program's operands are. An operand is an argument that is not an option or its value.
#[derive(Clone, Copy, PartialEq)]
pub enum Operands {
    /// Nothing is known about the operands, so none is taken for a file.
    Unknown,
    /// The operands are files that the program reads.
    Files,
    /// The first operand is a script, and the others are files.
    Script,
    /// The first operand is a pattern, and the others are files or folders.
    Pattern,
    /// The operands are files that the program writes.
    Written,
    /// The first operand is a file that the program writes, and the second is its content.
    Content,
    /// The program reads only its standard input.
    NoFiles,
}

/// A row of the table, which describes one or more programs that behave alike.
pub struct Program {
    names: Lexicon,
    pub kind: Kind,
    /// The options that take the next word as their value, separated by spaces.
    pub value_options: &'static str,
    pub operands: Operands,
    /// Returns the lines of its input that the program prints, given its arguments.
    pub lines: fn(&[ShellWord]) -> Lines,
}

const fn row(kind: Kind, names: &'static str) -> Program {
    let names = Lexicon::of(names);
    Program { names, kind, value_options: "", operands: Operands::Unknown, lines: |_| Lines::Other }
}

impl Program {
    const fn takes(self, operands: Operands, value_options: &'static str) -> Program {
        Program { operands, value_options, ..self }
    }

    const fn prints(self, lines: fn(&[ShellWord]) -> Lines) -> Program {
        Program { lines, ..self }
    }
}

static UNKNOWN: Program = row(Kind::Unknown, "");

#[rustfmt::skip]
static PROGRAMS: &[Program] = {
    use {Kind::*, Operands::*};
    &[
        row(Filters, "sed gsed").takes(Script, "-e -f").prints(lines::of_sed),
        row(Searches, "rg grep egrep fgrep ag").takes(Pattern,
            "-e -f -g -t -T -A -B -C -m -M -j --glob --iglob --type --context --after-context \
             --before-context --max-count --max-depth --max-columns --include --exclude \
             --exclude-dir --sort --regexp"),
        row(Git, "git"),
        row(PosixShell, "sh bash zsh dash ash ksh fish csh tcsh"),
        row(WindowsShell, "powershell pwsh cmd"),
        row(Lists,
            "ls find fd tree du stat file which realpath readlink dir Get-ChildItem gci Get-Item"),
        row(Reads, "cat less more").takes(Files, "").prints(|_| Lines::ALL),
        row(Reads, "nl").takes(Files, "-b -w -s -v -n").prints(|_| Lines::ALL),
        row(Reads, "head").takes(Files, "-n -c --lines").prints(lines::of_head),
        row(Reads, "tail").takes(Files, "-n -c --lines").prints(lines::of_tail),
        row(Reads, "Get-Content gc")
            .takes(Files, "-Encoding -TotalCount -Head -First -Tail -Last -ErrorAction")
            .prints(lines::of_cmdlet),
        row(Reads, "Select-Object select").takes(NoFiles, "").prints(lines::of_cmdlet),
        row(Reads, "wc strings xxd hexdump").takes(Files, "-n -s"),
        row(Reads, "cut sort uniq diff cmp od bat tac Sort-Object"),
        row(Filters, "awk gawk jq yq").takes(Script, "-F -f -v"),
        row(Searches, "Select-String sls")
            .takes(Pattern, "-Pattern -Context -Encoding -ErrorAction"),
        row(Searches, "ack findstr"),
        row(Kind::Unknown, "perl").takes(Script, "-e -pe -ne"),
        row(Writes, "tee").takes(Written, ""),
        row(Writes, "Set-Content Add-Content Out-File")
            .takes(Content, "-Value -Encoding -InputObject"),
        row(Creates, "mkdir touch chmod"),
        row(Moves, "cp mv rm rmdir ln Copy-Item Move-Item Remove-Item"),
        row(EntersFolder, "cd pushd Set-Location Push-Location"),
        row(LeavesFolder, "popd Pop-Location"),
        row(Prepares,
            "export set unset source . local declare readonly shopt trap umask ulimit read shift \
             exit break continue true false : [ [[ test chcp Set-StrictMode Import-Module \
             Out-Null"),
        row(Echoes, "echo printf Write-Host Write-Output"),
        row(Quiet, "pwd sleep wait Get-Location Start-Sleep Test-Path"),
        row(Launcher(0), "env sudo doas nice ionice xargs stdbuf")
            .takes(Operands::Unknown, "-u -g -n -c -I -P --user --unset"),
        row(Launcher(0), "time nohup exec command builtin setsid noglob caffeinate xvfb-run"),
        row(Launcher(1), "timeout gtimeout flock taskset")
            .takes(Operands::Unknown, "-s -k -w --signal --kill-after"),
        row(Tests, "pytest unittest jest vitest mocha rspec phpunit ctest tox"),
        row(Checks,
            "tsc eslint prettier biome gofmt goimports golangci-lint rustfmt rustc mypy pyright \
             black flake8 pylint rubocop shellcheck gcc g++ clang javac cmake ninja"),
        row(Builds, "make gradle gradlew mvn mvnw"),
        row(Toolchain,
            "go cargo deno pip pip3 conda dotnet swift flutter dart gem rails composer mix brew \
             apt apt-get dnf rustup ruff bazel zig"),
        row(Runner, "npm pnpm yarn bun uv pipx poetry pdm hatch pipenv bundle mise"),
        row(Service,
            "gh glab docker podman docker-compose kubectl helm terraform systemctl jj hg svn aws \
             az gcloud just npx bunx uvx"),
    ]
};

/// An index that speeds up [`look_up`]. For each hash slot of a [`Lexicon`], it has one bit for
/// each row of [`PROGRAMS`] that has a name in that slot. Only those rows need to be searched.
static ROWS_BY_SLOT: [u64; 128] = {
    let mut rows = [0; 128];
    let mut at = 0;
    while at < rows.len() * PROGRAMS.len() {
        let (row, slot) = (at / rows.len(), at % rows.len());
        rows[slot] |= (PROGRAMS[row].names.uses(slot) as u64) << row;
        at += 1;
    }
    rows
};

/// Returns the table's row for the program with this name, ignoring case.
pub fn look_up(name: &[u8]) -> &'static Program {
    let mut rows = ROWS_BY_SLOT[<Lexicon>::slot_of(name)];
    while let Some(program) = PROGRAMS.get(rows.trailing_zeros() as usize) {
        if program.names.has(name) {
            return program;
        }
        rows &= rows - 1;
    }
    &UNKNOWN
}

pub fn kind_of(name: &[u8]) -> Kind {
    look_up(name).kind
}

/// Returns a short phrase for what a well-known program does, such as "runs tests".
///
/// `program` is a program's name followed by its subcommands: `sed`, `go test`, `uv run pytest`.
pub fn purpose(program: &str) -> Option<&'static str> {
    let (first, rest) = program.split_once(' ').unwrap_or((program, ""));
    let last = rest.rsplit(' ').next().unwrap_or(rest);
    let task = last.split(':').next().unwrap_or(last);
    let kind = match (kind_of(first.as_bytes()), task) {
        (kind @ Kind::Git, _) | (kind, "") => kind,
        (Kind::Builds | Kind::Toolchain | Kind::Runner, "test" | "nextest") => Kind::Tests,
        (Kind::Builds | Kind::Toolchain | Kind::Runner, "build") => Kind::Builds,
        (_, "check" | "clippy" | "vet" | "lint" | "fmt" | "format" | "typecheck") => Kind::Checks,
        // The last word may name a test runner or a checker that the first program launches, as in
        // `npx jest`. Any other command has no known purpose.
        _ => {
            Some(kind_of(last.as_bytes())).filter(|it| matches!(it, Kind::Tests | Kind::Checks))?
        }
    };
    match kind {
        Kind::Reads | Kind::Filters => Some("reads files"),
        Kind::Searches => Some("searches"),
        Kind::Lists => Some("lists files"),
        Kind::Creates | Kind::Moves | Kind::Writes => Some("changes files"),
        Kind::Tests => Some("runs tests"),
        Kind::Checks => Some("checks code"),
        Kind::Builds => Some("builds"),
        Kind::Git => Some("uses version control"),
        _ => None,
    }
}
