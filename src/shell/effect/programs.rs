//! Which of a statement's words is its program, and the short name that it goes by.

use crate::shell::bytes::{ByteSet, Lexicon, byte_at, flips};
use crate::shell::word::ShellWord;

const MAX_NAME: usize = 40;
/// As in `uv run python -m pytest`.
const MAX_PARTS: usize = 4;

static PROGRAM_NAME: ByteSet = ByteSet::alphanumeric_and(b"_-.+");
static SUBCOMMAND_NAME: ByteSet = ByteSet::alphanumeric_and(b"_-.:");

/// How much a program prints. A command is named after its loudest programs.
#[derive(Clone, Copy, Default, PartialEq, PartialOrd)]
pub enum Loudness {
    /// It prepares the shell for what follows.
    #[default]
    None,
    Little,
    Any,
}

static SILENT: Lexicon = Lexicon::of(
    "cd export set unset source . pushd popd local declare readonly shopt trap umask ulimit \
     read shift exit break continue true false : [ [[ test chcp Set-Location Push-Location \
     Pop-Location Set-StrictMode Import-Module Out-Null",
);
static QUIET: Lexicon = Lexicon::of(
    "echo pwd printf sleep wait mkdir touch chmod Write-Host Write-Output Get-Location \
     Start-Sleep Test-Path",
);
static CAPITALISED: Lexicon = Lexicon::of("R Rscript MSBuild Xvfb");

static HAVE_SUBCOMMANDS: Lexicon = Lexicon::of(
    "git go cargo npm pnpm yarn bun deno uv pip pip3 pipx poetry pdm hatch pipenv conda gh glab \
     docker podman docker-compose kubectl helm terraform dotnet swift flutter dart bundle gem \
     rails composer mix brew apt apt-get dnf systemctl rustup ruff jj hg svn aws az gcloud make \
     just mise gradle gradlew mvn mvnw bazel zig npx bunx uvx",
);
/// Subcommands that say little without the word after them.
static RUNNERS: Lexicon = Lexicon::of("run exec dlx");
static HAVE_RUNNERS: Lexicon =
    Lexicon::of("npm pnpm yarn bun uv pipx poetry pdm hatch pipenv bundle mise");
/// Options that may precede a subcommand. After any other, the next word might be its value.
static SWITCHES: Lexicon = Lexicon::of(
    "--no-pager --no-optional-locks -q --quiet -s --silent -y --yes -r --offline --locked \
     --frozen --no-sync --no-project --no-daemon --",
);
static OPTIONS_WITH_VALUE: Lexicon = Lexicon::of(
    "-C -f -n --git-dir --work-tree --prefix --dir --cwd --filter --directory --project --with \
     --python --extra --group --from --namespace --context --repo --workspace",
);

pub fn loudness_of(program: &ShellWord) -> Loudness {
    match &*program.text {
        name if SILENT.has(name) => Loudness::None,
        name if QUIET.has(name) => Loudness::Little,
        _ => Loudness::Any,
    }
}

/// None for a word that does not look like a program, since it may be a payload or a secret.
pub fn name<'a>(program: &ShellWord, mut arguments: &'a [ShellWord<'a>]) -> Option<Vec<u8>> {
    let mut last = program_name(program)?;
    let mut name = last.to_vec();
    let mut before: &[u8] = b"";
    for _ in 1..MAX_PARTS {
        let is_runner = RUNNERS.has(last) && HAVE_RUNNERS.has(before);
        let (joint, rest) = match arguments {
            [option, rest @ ..] if *option.text == *b"-m" && is_python(last) => (" -m ", rest),
            _ if is_runner || HAVE_SUBCOMMANDS.has(last) && !HAVE_SUBCOMMANDS.has(before) => {
                (" ", after_options(arguments))
            }
            _ => break,
        };
        let Some((word, rest)) = rest.split_first().filter(|(word, _)| is_subcommand(word)) else {
            break;
        };
        name.extend_from_slice(joint.as_bytes());
        name.extend_from_slice(&word.text);
        (before, last, arguments) = (last, &word.text, rest);
    }
    Some(name)
}

fn program_name<'a>(word: &'a ShellWord) -> Option<&'a [u8]> {
    let name = word.program();
    let name = name.strip_suffix(b".cmd").unwrap_or(name);
    let is_file = name.len() < word.text.len();
    let is_spelled_right = match byte_at(name, 0) {
        b'a'..=b'z' => is_file || !name.iter().any(u8::is_ascii_uppercase),
        b'A'..=b'Z' => is_file || is_cmdlet(name) || CAPITALISED.has(name),
        _ => name == b"7z",
    };
    let is_text = word.is_quoted && !is_file || word.text.windows(2).any(|pair| pair == b"//");
    (is_spelled_right && !is_text && reads_as_name(name, &PROGRAM_NAME)).then_some(name)
}

/// As in `Get-ChildItem`.
pub fn is_cmdlet(name: &[u8]) -> bool {
    byte_at(name, 0).is_ascii_uppercase()
        && name.contains(&b'-')
        && name.iter().all(|&byte| byte.is_ascii_alphabetic() || byte == b'-')
}

fn is_python(name: &[u8]) -> bool {
    name.starts_with(b"python") || name == b"py"
}

fn is_subcommand(word: &ShellWord) -> bool {
    byte_at(&word.text, 0).is_ascii_lowercase() && reads_as_name(&word.text, &SUBCOMMAND_NAME)
}

fn reads_as_name(name: &[u8], alphabet: &ByteSet) -> bool {
    let digits = || name.iter().filter(|byte| byte.is_ascii_digit()).count();
    name.len() <= MAX_NAME
        && alphabet.skip(name, 0) == name.len()
        && (name.len() < 5 || flips(name) <= 2 && digits() <= 3)
}

fn after_options<'a>(mut words: &'a [ShellWord<'a>]) -> &'a [ShellWord<'a>] {
    while let [option, rest @ ..] = words {
        words = match &*option.text {
            [b'+', ..] | [b'-', b'j', b'0'..=b'9', ..] => rest,
            text if text.contains(&b'=') || SWITCHES.has(text) => rest,
            text if OPTIONS_WITH_VALUE.has(text) => rest.get(1..).unwrap_or_default(),
            _ => break,
        };
    }
    words
}
