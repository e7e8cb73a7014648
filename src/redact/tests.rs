//! In the tables, `§` stands for a secret: drawn at run time in a command, hidden in its preview.

use super::{Unredacted, label, name, path, preview, tilde};
use crate::random::Random;

const WIDE: usize = 1000;
const ALPHANUMERIC: &[u8] = b"ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789";

/// Commands that hold a secret, which may be as weak as a dictionary word.
const SECRETS: &[&str] = &[
    // Assignments
    "GITHUB_TOKEN=§ gh pr list",
    "export DB_PASSWORD=§;make migrate",
    "export CLIENT_SECRET='§' STRIPE_KEY=\"§\" P=§",
    "echo ${API_TOKEN:-§} \"${DB_PASS:=§}\" ${TOKEN-§}",
    "set -gx API_TOKEN §",
    "docker build --build-arg=NPM_TOKEN=§ .",
    "java -Dspring.datasource.password=§ -PossrhPassword=§ -jar app.jar",
    "keys=(§ §\n§)",
    // Arguments of other programs
    "./unlock.sh §",
    "mc alias set local http://localhost:9000 minio §",
    "kubectl --token § get pods",
    "keytool -storepass § -list",
    "tool --password=§ --api-key '§' -§ shop",
    "docker exec db mysql -uroot -p§ -e 'select 1'",
    "sudo /usr/bin/sshpass -p § ssh -p 2222 host.test",
    "redis-cli -a § ping; redis-cli AUTH §",
    "curl -sSu alice:§ -b '§' --user=bob:§ example.com/hooks/§",
    "sqlplus scott/§ scott/§@db",
    "gh secret set § --body §",
    "for word in § §; do ./try $word; done",
    "ls # the password is §",
    // Arguments of everyday programs
    "git config --global github.token §",
    "git -c http.extraHeader='Authorization: Bearer §' -c a.b=§ fetch",
    "git commit -m 'Change the password to §'",
    "git filter-branch --tree-filter 'sed -i s/§//g a'",
    "git rebase --exec './login §' main",
    "git clone alice:§@git.example.com:app",
    "make deploy STAGE=§; mvn test -Dlogin=§; go build -ldflags '-X main.id=§'",
    "pytest --db-pass § tests; cargo run -- §; cargo login §; npm run seed §",
    "rg 'password: §' src; grep -r 'API_KEY=§' .; rg '\"secret\": \"§\"'",
    "rg 'postgres://app:§@db'; rg 'api.key=§'",
    "sed -i 's/§/§/' .env; sed -n -e 1p -e s/a/§/p a; sed '1i §' a",
    "sed -i '/§/d' a; sed -i .bak s/a/§/ a; awk -v a=§ 1",
    "jq --arg a § '.b = \"§\"' a.json; awk '{print \"§\"}'",
    "fd -x unzip -P §; pytest --user al:§; jq -n --arg p § .",
    "find . -exec unzip -P § a.zip ';'",
    // Addresses
    "curl -H 'Authorization: Bearer §' -HX-Shop-Key:§ -H \"Cookie: §\" example.com",
    "git clone https://alice:§@git.example.com/app.git@v1",
    "git push https://§@git.example.com/app.git",
    "redis-cli -u redis://:§@cache.test:6379",
    "psql 'postgres://app:§@§/§@db.test/shop' 'amqp://app:§/§@mq.test'",
    "curl 'https://example.com/§?key=§&q=rust#§'",
    "./migrate 'Server=db.test;Password=§;User Id=sa' 'app:§@tcp(db.test)/shop'",
    // Content and inline scripts
    r#"curl -d '{"user":"al","password":"§"}' example.com"#,
    "python -c \"connect('§', mode='rb')\"; node --eval 'sign(a, `§`)'",
    "echo '§' > notes.txt; printf '%s' § | sudo -kS ls",
    "for i in 1; do echo §; done > a.txt",
    "(echo §; echo §) | passwd",
    "cat <<< §; cat <<1\n§\n1",
    "diff <(echo §) a",
    "Set-Content -Path a.txt -Value 'the §'",
    // Nesting
    r#"ssh host.test "export API_TOKEN=\"§\"; ./deploy""#,
    "kubectl exec db -- sh -c 'PGPASSWORD=§ psql && ls'",
    "ID=$(curl -s -u ci:§ example.com); ls \"$(unlock §)\"",
    // Quoting
    "DB_PASSWORD='§;&| §' ./start",
    r#"export DB_PASSWORD="§\"§" A=1"#,
    r"./login --password '§'\''§' §\ § $'§\'§' '$§'",
    "cat 'a.txt; ./login §",
    "# don't\nmysql -p'§ §' shop",
    // Windows
    "$env:OPENAI_API_KEY = \"§\"; $p = §",
    "'§' | ConvertTo-SecureString -AsPlainText -Force",
    "irm example.com -Headers @{Authorization='Bearer §'}",
    "[Environment]::SetEnvironmentVariable('A', '§')",
    "cmdkey /user:alice /pass:§",
    r#"tool -Path "C:\out\" -Log "logs\new\" -Password "§" -Force"#,
];

/// Commands whose preview is the command.
const HARMLESS: &[&str] = &[
    "sed -n 1,120p src/auth/token_store.rs /etc/passwd src/token.rs:142:7 LICENSE",
    "nl -ba a.rs | sed -n '/^fn a/,/^}/p'; jq -r '.usage.input_tokens' trace.jsonl",
    "cat OAuth2AccessTokenResponseClient.java TestSha256HmacJwtKeyV2WithX509Chain.go",
    "ls examples/sk-learn-pipeline-comparison src/hf_hub_download_with_retries.py",
    "git show 3f786850e387550fdab836ed7e6dc881de23001b",
    "git switch -c fix/PROJ-4821-token-race && git commit -m 'auth: fix token expiry'",
    "git clone git@example.com:a/b",
    "cargo test -p login -p core auth::token::refresh_after_expiry 2>&1 | tail -n 20",
    "uv run pytest -k 'token and not slow'; npx jest -t 'rejects a wrong password twice'",
    "go test -run TestParseBearerTokenWithUTF8Input -count=1 ./...",
    "rg -n password src/login.rs; rg -l 'BEGIN PRIVATE KEY' src",
    r"rg 'password\s*=\s*.+' 'TOKEN=|SECRET=' 'token: String' 'Authorization: Bearer' src",
    "rg 'https://example.com/docs' 'contraseña olvidada' locales/",
    "find $(go env GOMODCACHE)/github.com -name '*secret*.yaml'",
    "ls app/home/a /rooted icon@2x.png lib@v1.2.beta",
    "python scripts/train.py --max-tokens 4096 --token-file ./t.json --format=json -v",
    "SSH_AUTH_SOCK=/run/a.sock GOOGLE_APPLICATION_CREDENTIALS=~/key.json AUTH=false N=3 TOKEN= make",
    "export GH_TOKEN=$(gh auth token); echo \"$GH_TOKEN\" | docker login --password-stdin",
    "kubectl get pods; vault login; echo ---; curl -sS https://example.com:8443/",
    r"Get-Content C:\src\App\PasswordHasher.cs | Select-Object -First 20",
];

/// Commands and their previews.
const REWRITTEN: &[(&str, &str)] = &[
    ("PGPASSWORD='§' psql -h db.test", "PGPASSWORD=§ psql -h §"),
    ("cms reset § § --site=§ conf/a.yml && make", "cms reset § --site=§ conf/a.yml && make"),
    ("mysql -psecret -p secret; restore § update", "mysql -p§ -p §; restore §"),
    ("mysql -p§ -P 3306 --pin 1234", "mysql -p§ -P 3306 --pin §"),
    ("curl 'https://al:§@example.com/a?b=§'", "curl https://§@example.com/§"),
    ("URL=http://localhost:3000/§ make", "URL=http://localhost:3000/§ make"),
    ("TOKEN=$(echo § | rev) ls", "TOKEN=$(echo § | rev) ls"),
    ("export DB_PASSWORD='§ § && ls", "export DB_PASSWORD=§"),
    ("git commit -m 'Set token=§ for now'", "git commit -m 'Set token=§'"),
    // File content
    ("cat > a <<'EOF'\n§\nEOF\ncargo test", "cat > a <<'EOF' §; cargo test"),
    ("cat <<-A <<B\n\t§\n\tA\n§\nB", "cat <<-A <<B §"),
    ("cat <<EOF\n§\n EOF\n§", "cat <<EOF §"),
    ("apply_patch '*** Begin Patch\n+§\n*** End Patch' && ls", "apply_patch § && ls"),
    ("Set-Content a.txt @'\n§\n'@; ls", "Set-Content a.txt §; ls"),
    // Words that are made like passwords and keys
    ("grep -r -e Autumn24 -e 'fig!tree' -e Blue-Falcon-42 .", "grep -r -e § -e § -e § ."),
    ("sed -n /Falcon64/p a.txt; rg '.*Wintergreen!'", "sed -n § a.txt; rg §"),
    ("git tag -m 'Key ABCD-1234-EFGH-5678'; pay 4111 1111 1111", "git tag -m 'Key §'; pay 4111 §"),
    ("git log -S 3f786850e387550fdab836ed7e6dc881de23001b", "git log -S §"),
    ("git commit -m 'Use hunter2 for staging'", "git commit -m 'Use §'"),
    // Personal data
    ("git log --author=al.b+c@mail.example.com -- /home/al/a", "git log --author=§ -- ~/a"),
    // Wrappers
    ("/usr/bin/zsh -l -c \"ls 'a b'\"", "ls 'a b'"),
    (r#"'C:\Program Files\pwsh.exe' -NoProfile -Command 'Get-Item a'"#, "Get-Item a"),
    ("cmd /c dir /b", "dir /b"),
    // One line
    ("# look\nif true; then\n  ls \\\n -l\nfi\n", "if true; then ls -l; fi"),
    (" ls \t\r b\u{1b}[0m\u{7f}c\u{85}d\u{2028}e\u{202e}f ", "ls b [0m c d e f"),
];

fn draw(random: &mut Random, len: usize) -> String {
    (0..len).map(|_| char::from(random.pick(ALPHANUMERIC))).collect()
}

fn script(command: &str) -> Unredacted {
    Unredacted::Script(command.into())
}

/// The forms that one command takes in traces.
fn forms(command: &str) -> [Unredacted; 3] {
    let wrapped = format!("/bin/bash -lc '{}'", command.replace('\'', r#"'"'"'"#));
    let argv = ["bash", "-lc", command].map(Vec::from);
    [script(command), script(&wrapped), Unredacted::Argv(argv.into())]
}

fn templates() -> impl Iterator<Item = &'static str> {
    SECRETS.iter().chain(HARMLESS).copied().chain(REWRITTEN.iter().map(|row| row.0))
}

/// A dictionary word shows that its place hides a secret, and not its shape.
fn secrets() -> [String; 2] {
    [draw(&mut Random(1), 14), "wintergrove".into()]
}

#[track_caller]
fn check(command: &str, expected: &str) {
    for form in secrets().iter().flat_map(|secret| forms(&command.replace('§', secret))) {
        assert_eq!(preview(&form, false, WIDE).as_str(), expected.replace('§', "[redacted]"));
    }
}

#[test]
fn keeps_what_is_harmless() {
    for command in HARMLESS {
        check(command, command);
    }
}

#[test]
fn hides_the_rest_and_drops_bodies_and_wrappers() {
    for (command, expected) in REWRITTEN {
        check(command, expected);
    }
}

#[test]
fn a_query_keeps_its_words_but_no_secret() {
    for (query, expected) in [
        ("rust async trait lifetime", "rust async trait lifetime"),
        ("401 with api_key=wintergrove", "401 with api_key=[redacted]"),
        ("https://example.com/reset/wintergrove", "https://example.com/[redacted]"),
    ] {
        assert_eq!(preview(&Unredacted::Prose(query.into()), false, WIDE).as_str(), expected);
    }
}

#[test]
fn hides_known_shapes_everywhere() {
    let random = &mut Random(2);
    for prefix in ["sk-", "sk-proj-", "ghp_", "glpat-", "AKIA", "xoxb-", "hf_", "SG.", "eyJ"] {
        let token = format!("{prefix}{}.{}", draw(random, 20), draw(random, 6));
        check(&format!("./check {token}; cat a/{token}"), "./check §; cat a/§");
        let query = Unredacted::Prose(format!("is {token} valid").into());
        assert_eq!(preview(&query, false, WIDE).as_str(), "is [redacted] valid");
        for redact in [name, path, label] {
            assert_eq!(redact(token.as_bytes()).as_str(), "[redacted]");
        }
    }
    let opening = format!("{0}BEGIN RSA PRIVATE KEY{0}", "-".repeat(5));
    check(&format!("ls '{opening}\nabc\ndef'"), "ls §");
}

#[test]
fn hides_long_random_runs_except_in_names() {
    let random = &mut Random(3);
    for _ in 0..200 {
        let run = draw(random, 40);
        check(&format!("ls example.com/{run}"), "ls example.com/§");
        assert_eq!(name(run.as_bytes()).as_str(), run);
    }
}

#[test]
fn keeps_the_words_of_an_argv_apart() {
    let argv = ["pytest", "--password", "two words", "it's", "a b"].map(Vec::from);
    let shown = preview(&Unredacted::Argv(argv.into()), false, WIDE);
    assert_eq!(shown.as_str(), "pytest --password [redacted] \"it's\" 'a b'");
}

#[test]
fn marks_every_cut() {
    for (command, cut, max_chars, expected) in [
        ("ls é", false, 4, "ls é"),
        ("ls éa", false, 4, "ls …"),
        ("ls é", false, 1, "…"),
        ("ls é", true, 0, ""),
        ("ls one; ls two; ls three; ls four; ls five; ls six", false, 6, "ls on…"),
        ("(echo pw; true; true; true; true; true; true; true; true) | su", false, 9, "(echo [r…"),
        ("bash -lc 'cat one tw", true, WIDE, "cat one…"),
        ("echo hunter2 | sudo -", true, WIDE, "echo [redacted] | sudo…"),
    ] {
        assert_eq!(preview(&script(command), cut, max_chars).as_str(), expected);
    }
}

#[test]
fn writes_a_home_folder_as_a_tilde() {
    let homes = r"/Users/al /home/zoë /root C:\Users\al c:/users/al /mnt/c/Users/al D:\\Users\\al";
    let mounted = r"\\wsl.localhost\Ubuntu\home\al \\wsl$\Debian\root //wsl$/Ubuntu-22.04/home/al
        /wsl.localhost/Ubuntu/home/al UNC/wsl$/Ubuntu/mnt/d/users/al /cygdrive/c/Users/al
        /d/Users/al /run/desktop/mnt/host/c/Users/al /var/home/al C:\msys64\home\al
        /System/Volumes/Data/Users/al /Volumes/Old/Users/al /mnt/wsl/Ubuntu/home/al";
    assert_eq!(tilde(r"C:\Users\al baker\kiln"), r"~\kiln");
    let homes = homes.split(' ').chain(mounted.split_whitespace());
    for other in ["/mnt/root", "/var/users/list", "/wsl$/Ubuntu/srv/home/al", "/Users/Shared/a"] {
        assert_eq!(tilde(other), other);
    }
    for home in homes.chain([r"C:\Users\Al Baker", "/mnt/c/Users/Al Baker"]) {
        assert_eq!(tilde(home), "~");
        assert_eq!(path(format!("{home}/a/root").as_bytes()).as_str(), "~/a/root");
    }
}

#[test]
fn cleans_a_path() {
    let shown = path(b"https://al:pw@host.test/a\x1bb");
    assert_eq!(shown.as_str(), "https://al:[redacted]@host.test/a b");
    assert_eq!(path(b"Drive-al@example.com/token=1").as_str(), "[redacted]/token=[redacted]");
    assert_eq!(path("é".repeat(257).as_bytes()).as_str(), "é".repeat(255) + "…");
}

#[test]
fn replaces_invalid_utf8() {
    assert_eq!(label(b" a\xff\n  b").as_str(), " a\u{fffd}\n  b");
    assert_eq!(name(b"a\xff\nb").as_str(), "a\u{fffd} b");
}

#[test]
fn hides_what_is_nested_too_deeply_to_read() {
    let command = format!("{}mysql -phunter2{}", "a $(".repeat(500), ")".repeat(500));
    assert!(!preview(&script(&command), false, usize::MAX).as_str().contains("hunter2"));
}

#[test]
fn no_secret_shows_wherever_the_command_is_cut() {
    for (template, secret) in templates().flat_map(|it| secrets().map(|secret| (it, secret))) {
        let command = template.replace('§', &secret);
        let mut previews = forms(&command).map(|form| preview(&form, false, WIDE)).to_vec();
        for len in 0..=command.len() {
            let head = Unredacted::Script(command.as_bytes()[..len].into());
            previews.extend([preview(&head, true, WIDE), preview(&script(&command), false, len)]);
        }
        for shown in previews {
            let leaks =
                (0..secret.len() - 3).any(|at| shown.as_str().contains(&secret[at..at + 4]));
            assert!(!leaks, "{template}: {shown:?}");
        }
    }
}

#[test]
fn a_preview_of_any_length_is_unchanged_by_a_second_redaction() {
    for template in templates() {
        for max_chars in 0..template.len() + 20 {
            let shown = preview(&script(&template.replace('§', "wintergrove")), false, max_chars);
            assert_eq!(preview(&script(shown.as_str()), false, usize::MAX), shown, "{template}");
        }
    }
}

#[test]
fn any_input_gives_one_bounded_line_that_stays_as_it_is() {
    let random = &mut Random(5);
    let sources: Vec<&[u8]> = templates().map(str::as_bytes).collect();
    for _ in 0..20_000 {
        let mut text = Vec::new();
        for _ in 0..random.below(8) {
            let source = random.pick(&sources);
            text.extend(source.iter().skip(random.below(source.len())).take(random.below(30)));
            text.extend((random.below(2) == 0).then(|| random.pick(b"'\"\\`$({[<:=@%\n\0\xff")));
        }
        let text = match random.below(3) {
            0 => Unredacted::Script(text),
            1 => Unredacted::Argv(text.split(|&byte| byte == b' ').map(Vec::from).collect()),
            _ => Unredacted::Prose(text),
        };
        let max_chars = random.below(100);
        let shown = preview(&text, random.below(2) == 0, max_chars);
        assert!(shown.as_str().chars().count() <= max_chars);
        assert!(!shown.as_str().contains(char::is_control));
        let stored = match text {
            Unredacted::Prose(_) => Unredacted::Prose(shown.as_bytes().into()),
            _ => script(shown.as_str()),
        };
        assert_eq!(preview(&stored, false, usize::MAX), shown);
    }
}

#[test]
fn a_key_stays_as_it_was_hidden_wherever_it_is_cut() {
    let token = ["ghp", "Zq7Lm2Xv9Rt4Kp8Wn3Yb6Hd1Fg5Js0Uc7Ae2"].join("_");
    let text = format!("-BEGIN {token} PRIVATE KEY-----body-----END");
    let hidden = "-BEGIN [redacted] PRIVATE KEY-----[redacted]-----END";
    assert_eq!(name(text.as_bytes()).as_str(), hidden);
    for shown in (0..60).map(|len| preview(&Unredacted::Prose(text.clone().into()), false, len)) {
        assert_eq!(label(shown.as_str().as_bytes()), shown);
    }
}

#[test]
fn a_password_that_starts_like_a_port_is_not_shown_as_one() {
    let command = Unredacted::Script(b"curl https://admin:1234/x@example.com/"[..].into());
    assert!(!super::preview(&command, false, 120).as_str().contains("1234"));
}
