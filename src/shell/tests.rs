use super::effect::Effect;
use super::{effect, join, purpose};
use crate::random::Random;

/// Commands and their programs.
const PROGRAMS: &[(&str, &str)] = &[
    ("/usr/bin/rg -n a src | head -20", "rg"),
    ("git diff --stat && rg a; git diff b || git -C app --no-pager log", "git diff + rg + git log"),
    ("cd app && A=1 env -u B C=2 sudo -n timeout -k 5 60 cargo +nightly test", "cargo test"),
    ("pwd; echo ---; ls 2>&1; printf '\\n'; cat a &> /dev/null", "ls + cat"),
    ("OUT=$(cargo test 2>&1); echo \"$OUT\"", "cargo test"),
    ("cd \"$(git rev-parse --show-toplevel)\" && rg a", "rg"),
    ("env | sort", "env"),
    ("command -v go", "command"),
    ("echo '{}' | jq .", "jq"),
    ("ls |\n  sort", "ls"),
    ("cd app && bash -c 'go test ./... | tail'", "go test"),
    ("sh run-tests; ./scripts/check.sh fast", "sh + check.sh"),
    // Subcommands
    ("python3 -m pytest -q; python3 tool.py", "python3 -m pytest + python3"),
    ("npm run test:unit; npm test; npx -y tsc", "npm run test:unit + npm test + npx tsc"),
    ("uv run --with rich pytest tests", "uv run pytest"),
    ("uv run python -m pytest", "uv run python -m pytest"),
    ("cargo run serve; docker run alpine; make -j4 lint", "cargo run + docker run + make lint"),
    ("kubectl --token hunter get pods", "kubectl"),
    // Bodies and comments
    ("python - <<'PY'\nimport os\nprint(1)\nPY\nls", "python + ls"),
    ("cat <<end\nend\nls", "cat + ls"),
    ("cat <<1\nthe figures\n1\nls", "cat + ls"),
    ("echo $((n<<2))\nls", "ls"),
    ("cat <<EOF | psql\nselect 1;\nEOF", "psql"),
    ("git commit -m \"$(cat <<'EOF'\nfix (it's) done\nEOF\n)\"", "git commit"),
    ("# look; then build\nls # first | second; third\nmake", "ls + make"),
    // Loops, conditionals and lists
    ("for f in a b; do echo $f; wc -l $f; done | sort", "wc"),
    ("if [ -f a ]; then cat a; else ls; fi", "cat + ls"),
    ("while ! curl -s app.test; do sleep 1; done", "curl"),
    ("case $1 in\n apple|pear) ls;;\n plum) df;;\nesac; du", "ls + df + du"),
    ("names=(apple pear); for ((i=0; i<n; i++)); do ls; done; ((count += 1))", "ls"),
    ("greet() { date; }; (cd a && ls) | sort; { df; du; } | wc", "greet + date + ls + df + du"),
    // PowerShell
    ("$env:A = 'b'; $n = 3; & 'C:\\Program Files\\Git\\git.exe' status", "git status"),
    ("Get-ChildItem | ForEach-Object { $i++; Get-Item $_ } | Sort-Object", "Get-ChildItem"),
    ("if (Test-Path a) { Get-Content a } else { 'missing' }", "Get-Content"),
    ("foreach ($f in @('apple', 'pear')) { Get-Item $f }", "Get-Item"),
    ("@'\nimport os\n'@ | python -", "python"),
    ("Write-Host \"a`n`\"; b`\"\"; npm.cmd test", "npm test"),
    // Not programs
    ("'hunter' | Out-Null; $EDITOR a", ""),
    ("Winter2026x; a8f3k2m9x1; Dear reader; {\"a\": 1}; https://app.test/reset", ""),
    ("", ""),
];

const QUIET: &[(&str, &str)] = &[
    ("cd app", "cd"),
    ("cd app && pwd", "pwd"),
    ("echo a; sleep 9; echo b", "echo + sleep"),
    ("Set-Location app; Write-Host a", "Write-Host"),
];

const END: u64 = u64::MAX;

/// Commands that print lines of a file.
const READS: &[(&str, &str, u64, u64)] = &[
    ("cat -n a 2>/dev/null", "a", 1, END),
    ("cat < a", "a", 1, END),
    ("sed -n '20,40p' src/a.rs", "src/a.rs", 20, 40),
    ("sed -n -e 7p -e '8,+2p' a", "a", 7, 10),
    ("sed -n '5,$p' a", "a", 5, END),
    ("sed -n '1,5p;9,12p' a", "a", 1, 12),
    ("sed -n '/^fn a/,/^}/p' a", "a", 1, END),
    ("sed 30q a", "a", 1, 30),
    ("sed -n 1,5p a; echo ---; sed -n 6,9p a", "a", 1, 9),
    ("head 'my notes.md'", "my notes.md", 1, 10),
    ("head -25 a", "a", 1, 25),
    ("head -c 99 a", "a", 1, END),
    ("tail -n 5 a | head -n 2", "a", 1, END),
    ("tail -n +11 a | head -n5", "a", 11, 15),
    ("cd src && nl -ba ./a | sed -n '400,900p'", "src/a", 400, 900),
    ("cd /app; cd src; cat 'pages/[id].tsx'", "/app/src/pages/[id].tsx", 1, END),
    ("cd $DIR && cat /etc/hosts", "/etc/hosts", 1, END),
    ("(cd src && pwd); cat a", "a", 1, END),
    (r"Get-Content -Raw src\_lib\.env", r"src\_lib\.env", 1, END),
    (r"cd C:\app; Get-Content -Path .\a.cs -TotalCount 9", r"C:\app\a.cs", 1, 9),
    ("gc a -Encoding utf8 | Select-Object -Skip 10 -First 5", "a", 11, 15),
    ("(Get-Content a)[3..9]", "a", 1, END),
];

/// Other commands, their path, and whether they write it.
const FILES: &[(&str, Option<&str>, bool)] = &[
    ("rg -n -C 3 'a b' src/a.rs | head", Some("src/a.rs"), false),
    ("grep -c -e a.b Makefile", Some("Makefile"), false),
    ("Select-String -Path a.cs -Pattern b.c", Some("a.cs"), false),
    ("cat a | grep b", Some("a"), false),
    ("sed -n /b/p a", Some("a"), false),
    ("jq -r .name package.json", Some("package.json"), false),
    ("mkdir -p d && cat > d/a <<EOF\ncat b\nEOF\nsh d/a", Some("d/a"), true),
    ("echo a >> b 2>&1", Some("b"), true),
    ("sed -i '' s/a/b/ c", Some("c"), true),
    ("perl -0pi -e s/a/b/ c", Some("c"), true),
    ("make | tee -a build.log", Some("build.log"), true),
    ("Set-Content a.txt 'some text' -Encoding utf8", Some("a.txt"), true),
    ("rg a.rs", None, false),
    ("rg a src .github lib@v1.2", None, false),
    ("rg -g '*.rs' a src", None, false),
    ("cat a b", None, false),
    ("cat a > b", None, false),
    ("cat a; make", None, false),
    ("cat *.rs", None, false),
    ("cat $(go env GOROOT)/a.go", None, false),
    ("cd \"$DIR\" && cat a", None, false),
    ("Get-Content a,b", None, false),
    ("ls > /dev/null", None, false),
];

/// The effect of `command`, which no wrapper may change.
#[track_caller]
fn effect_of(command: &str) -> Effect {
    let bare = effect(command.as_bytes(), false);
    for wrapper in [["/bin/zsh", "-lc"], ["powershell.exe", "-Command"]] {
        let wrapped = join(&[wrapper[0], wrapper[1], command].map(Vec::from));
        assert!(effect(&wrapped, false) == bare, "{command}");
    }
    bare
}

fn origin(effect: &Effect) -> String {
    String::from_utf8(effect.programs.join(&b" + "[..])).unwrap()
}

fn path(effect: &Effect) -> Option<&str> {
    effect.path.as_deref().map(|path| str::from_utf8(path).unwrap())
}

#[test]
fn names_the_programs() {
    for (table, is_quiet) in [(PROGRAMS, false), (QUIET, true)] {
        for &(command, expected) in table {
            let effect = effect_of(command);
            assert_eq!((&*origin(&effect), effect.is_quiet), (expected, is_quiet), "{command}");
        }
    }
}

#[test]
fn tells_the_lines_that_are_read() {
    for &(command, file, first, last) in READS {
        let effect = effect_of(command);
        assert_eq!((path(&effect), effect.writes), (Some(file), false), "{command}");
        assert_eq!(effect.lines_read, Some(first..=last), "{command}");
    }
}

#[test]
fn tells_the_one_file_of_other_commands() {
    for &(command, file, writes) in FILES {
        let effect = effect_of(command);
        assert_eq!((path(&effect), effect.writes), (file, writes), "{command}");
        assert_eq!(effect.lines_read, None, "{command}");
    }
}

#[test]
fn trusts_no_stump_of_a_cut_command() {
    for (head, programs, file) in [
        ("ls; car", "ls", None),
        ("cat a lon", "cat", None),
        ("bash -lc 'cat > a <<EOF\nsome te", "cat", Some("a")),
    ] {
        let effect = effect(head.as_bytes(), true);
        assert_eq!((&*origin(&effect), path(&effect), &effect.lines_read), (programs, file, &None));
    }
}

#[test]
fn any_input_gives_a_consistent_effect() {
    let random = &mut Random(1);
    let commands = PROGRAMS.iter().map(|row| row.0).chain(READS.iter().map(|row| row.0));
    let commands: Vec<_> = commands.chain(FILES.iter().map(|row| row.0)).collect();
    for _ in 0..20_000 {
        let mut text = Vec::new();
        for _ in 0..random.below(6) {
            let source = random.pick(&commands).bytes();
            text.extend(source.skip(random.below(3) * random.below(20)).take(random.below(60)));
            text.push(random.pick(b" ;|'\"\\`$(){}<>#\n\0\xff"));
        }
        let effect = effect(&text, random.below(4) == 0);
        let is_plain = |byte: &u8| byte.is_ascii_alphanumeric() || b" _-.+:".contains(byte);
        assert!(effect.programs.iter().all(|name| !name.is_empty() && name.iter().all(is_plain)));
        assert!(effect.path.is_some() || !effect.writes && effect.lines_read.is_none());
        assert!(effect.lines_read.is_none_or(|lines| *lines.start() > 0 && !lines.is_empty()));
    }
}

#[test]
fn says_what_a_well_known_program_is_for() {
    for (programs, expected) in [
        ("sed,cat,head,Get-Content", Some("reads files")),
        ("rg,grep", Some("searches")),
        ("ls,find", Some("lists files")),
        ("pytest,go test,npm run test:unit,uv run python -m pytest,npx jest", Some("runs tests")),
        ("make,cargo build", Some("builds")),
        ("cargo clippy,npx tsc,gofmt", Some("checks code")),
        ("git,git diff", Some("uses version control")),
        ("test,curl,go,go run,docker ls,make deploy,web search,", None),
    ] {
        for program in programs.split(',') {
            assert_eq!(purpose(program), expected, "{program}");
        }
    }
}

#[test]
fn bounds_what_it_keeps_of_a_long_script() {
    let programs: String = (0..100).map(|number| format!("p{number};")).collect();
    assert_eq!(effect_of(&programs).programs.len(), 32);
    assert_eq!(path(&effect_of(&("cd a;".repeat(1000) + "cat b"))), None);
}
