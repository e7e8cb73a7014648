//! In the tables, `§` stands for a secret: drawn at run time in a command, hidden in its preview.

use super::{Unredacted, label, name, path, preview, tilde};
use crate::random::Random;

const WIDE: usize = 1000;
const ALPHANUMERIC: &[u8] = b"ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789";

/// Commands whose preview is the same text, with the marker in place of each secret.
const SECRETS: &[&str] = &[
    // Assignments
    "GITHUB_TOKEN=§ gh pr list",
    "export DB_PASSWORD=§;make migrate",
    "export CLIENT_SECRET='§' STRIPE_KEY=\"§\" SECRET_KEY_BASE=§ TOKEN_FOR_CI=§",
    "DB_USER=app PGPASSWORD=§ MYSQL_PWD=§ make",
    "echo ${API_TOKEN:-§} \"${DB_PASS:=§}\" ${TOKEN-§}",
    "set -gx API_TOKEN §",
    "aws configure set aws_session_token §",
    "git config --global github.token §",
    "docker build --build-arg=NPM_TOKEN=§ .",
    "java -Dspring.datasource.password=§ -PossrhPassword=§ -jar app.jar",
    // Flags
    "kubectl --token § get pods",
    "keytool -storepass § -list",
    "tool --password=§ --api-key '§' shop",
    "docker exec db mysql -uroot -p§ -e 'select 1'",
    "sudo /usr/bin/sshpass -p § ssh -p 2222 host.test",
    "docker login -u § -p § registry.test",
    "redis-cli -a § ping; redis-cli AUTH §",
    "curl -sSu alice:§ -b '§' --user=bob:§ example.com",
    "smbclient //files.test/share -U alice%§",
    "sqlplus §",
    "htpasswd -nb § § 2>/dev/null",
    "gh secret set § --body §",
    // Headers and addresses
    "curl -H 'Authorization: Bearer §' -HX-Shop-Key:§ -H \"Cookie: §\" example.com",
    "git clone https://alice:§@git.example.com/app.git@v1",
    "git push https://§@git.example.com/app.git",
    "connect corp/al:§@10.0.0.2",
    "redis-cli -u redis://:§@cache.test:6379",
    "curl 'https://example.com/?key=§&q=rust&access_token=§'",
    "curl https://hooks.slack.com/services/T§ -d @m.json",
    "curl https://api.telegram.org/bot§",
    "./migrate 'Server=db.test;Password=§;User Id=sa' 'app:§@tcp(db.test)/shop'",
    "psql 'host=db.test password=§ dbname=shop'",
    // Embedded text
    r#"curl -d '{"user":"al","password":"§"}' example.com"#,
    r#"./send '{"body":"{\"password\": \"§\"}"}'"#,
    r#"./run '["sshpass","-p","§"]' '{"name":"DB_PASSWORD","value":"§"}'"#,
    "curl -d '<login><password>§</password></login>' example.com",
    "echo '§' > notes.txt; echo done 2>/dev/null",
    // Inline scripts
    "python -c \"connect('§', mode='rb')\"; node --eval 'sign(a, `§`)'",
    "psql -c \"ALTER USER app WITH PASSWORD '§'\"; sqlite3 a.db \"SELECT '§'\"",
    // After a secret word
    "cms reset-password § --site=§ conf/a.yml && make test",
    "vault kv put secret/db value=§; openssl passwd §; poetry config pypi-token.main §",
    "sed -i 's/your_api_key/§/' .env",
    "./scripts/login.sh §; find . -exec unzip -P § a.zip ';'",
    "dbtool create -u admin -p § -P 5432",
    // Standard input
    "echo § | docker login --password-stdin && echo done",
    "printf '%s' § | tr -d x | sudo -kS ls",
    "(echo §; echo §) | passwd",
    "gh auth login --with-token <<< §",
    "restic --password-file <(echo §) snapshots",
    // Nesting
    r#"ssh host.test "export API_TOKEN=\"§\"; ./deploy""#,
    "kubectl exec db -- sh -c 'PGPASSWORD=§ psql && ls'",
    "ID=$(curl -s -u ci:§ example.com)",
    r#"curl.exe -d "{`"password`":`"§`"}""#,
    // Windows
    "$env:OPENAI_API_KEY = \"§\"",
    "ConvertTo-SecureString '§' -AsPlainText -Force",
    "irm example.com -Headers @{Authorization='Bearer §'}",
    "[Environment]::SetEnvironmentVariable('§')",
    "setx /M GITHUB_TOKEN §",
    "cmdkey /user:alice /pass:§",
    r#"tool -Path "C:\out\" -Log "logs\new\" -Password "§" -Force"#,
];

/// Commands whose preview is the command.
const HARMLESS: &[&str] = &[
    "sed -n 1,120p src/auth/token_store.rs /etc/passwd src/token.rs:142:7",
    "cat OAuth2AccessTokenResponseClient.java TestSha256HmacJwtKeyV2WithX509Chain.go",
    "ls examples/sk-learn-pipeline-comparison src/hf_hub_download_with_retries.py",
    "git show 3f786850e387550fdab836ed7e6dc881de23001b",
    "codex resume 0197a3c2-5b1e-4c7d-a9f0-6e2d8b4c1a73",
    "cargo test -p login -p core auth::token::refresh_after_expiry",
    "rg -n password src/login.rs; rg -e --password src",
    r"rg 'password\s*=\s*.+' 'TOKEN=|SECRET=' 'token: String' 'Authorization: Bearer' src",
    "grep -rn 'API_KEY=' config/",
    "git commit -m 'auth: fix token expiry' -m \"Don't log the --token flag\"",
    "mysql -u root -p inventory && mkdir -pv out",
    "docker run -u 1000:1000 -v $PWD:/app --name mysql -p3306:3306 auth:latest",
    "docker login --password-stdin registry.test",
    "run --max-tokens 4096 --token-file t --author=al --no-auth serve --key=2,2n",
    "SSH_AUTH_SOCK=/run/a.sock GOOGLE_APPLICATION_CREDENTIALS=~/key.json AUTH=false TOKEN= make",
    "curl -H \"Authorization: Bearer $API_TOKEN\" -u \"$USER:${PASS}\" example.com",
    "export GH_TOKEN=$(gh auth token); echo \"$GH_TOKEN\" | docker login --password-stdin",
    "git clone git@example.com:a/b ssh://git@example.com/a http://npm.test:4873/@types/node",
    "echo hello | grep token; gh auth status; kubectl get secret db -n staging",
    "ssh al@host.test ls app/home/a /rooted icon@2x.png lib@v1.2.beta react@18",
    "rg 'contraseña olvidada' locales/",
    "bash -c 'ls' && pwd",
];

/// Commands and their previews.
const REWRITTEN: &[(&str, &str)] = &[
    // A value ends where its own quoting ends.
    ("DB_PASSWORD='§;&| §' ./start", "DB_PASSWORD='§' ./start"),
    (r#"export DB_PASSWORD="§\"§" A=1"#, r#"export DB_PASSWORD="§" A=1"#),
    (r"./login --password '§'\''§' now", "./login --password '§' now"),
    (r"./login --password §\ § now", "./login --password § now"),
    (r"export DB_PASSWORD=$'§\'§'", "export DB_PASSWORD=$'§'"),
    ("export DB_PASSWORD='$ecret'", "export DB_PASSWORD='§'"),
    ("export DB_PASSWORD='§ § && ls", "export DB_PASSWORD='§"),
    ("TOKEN=$(echo § | rev) ls", "TOKEN=§ ls"),
    ("psql 'postgres://app:§@§/§@db.test/shop'", "psql 'postgres://app:§@db.test/shop'"),
    ("# don't\nmysql -p'§ §' shop", "# don't mysql -p'§' shop"),
    // File content
    ("cat > a <<'EOF'\n§\nEOF\ncargo test", "cat > a <<'EOF' § EOF cargo test"),
    ("cat <<-A <<B\n\t§\n\tA\n§\nB", "cat <<-A <<B § B"),
    ("cat <<EOF\n§\n EOF\n§", "cat <<EOF §"),
    ("apply_patch '*** Begin Patch\n+§\n*** End Patch' && ls", "apply_patch '§' && ls"),
    ("Set-Content a @'\n§\n'@; ls", "Set-Content a @' § '@; ls"),
    // Look like passwords and keys
    ("./seed admin Autumn24 'fig!tree' a=letmein99", "./seed admin § '§' a=§"),
    ("load -Pfig!tree", "load -P§"),
    ("A=Autumn24 tool check -p Autumn24 TestV2Fetch", "A=§ tool check -p § TestV2Fetch"),
    ("rg 0123456789abcdef0123456789abcdef", "rg §"),
    // Personal
    ("git log --author=al.b+c@mail.example.com -- /home/al/a", "git log --author=§ -- ~/a"),
    ("invite al@example.com §", "invite § §"),
    // Wrappers
    ("/usr/bin/zsh -l -c \"echo 'a b'\"", "echo 'a b'"),
    (r#"'C:\Program Files\pwsh.exe' -NoProfile -Command 'Get-Item a'"#, "Get-Item a"),
    ("cmd /c dir /b", "dir /b"),
    // One line
    (" a \t\r\n b\u{1b}[0m\u{7f}c\u{85}d\u{2028}e\u{202e}f ", "a b [0m c d e f"),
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

#[track_caller]
fn check(command: &str, expected: &str) {
    // A weak secret shows that its position hides it, and not its shape.
    let secrets = [draw(&mut Random(1), 14), "purplemonkey".into()];
    for form in secrets.iter().flat_map(|secret| forms(&command.replace('§', secret))) {
        assert_eq!(preview(&form, false, WIDE).as_str(), expected.replace('§', "[redacted]"));
    }
}

#[test]
fn hides_values_by_position() {
    SECRETS.iter().for_each(|command| check(command, command));
}

#[test]
fn keeps_what_only_looks_secret() {
    HARMLESS.iter().for_each(|command| check(command, command));
}

#[test]
fn follows_quoting_and_drops_bodies_and_wrappers() {
    REWRITTEN.iter().for_each(|(command, expected)| check(command, expected));
}

#[test]
fn hides_known_shapes_everywhere() {
    let random = &mut Random(2);
    for prefix in ["sk-", "sk-proj-", "ghp_", "glpat-", "AKIA", "xoxb-", "hf_", "SG.", "eyJ"] {
        let token = format!("{prefix}{}.{}", draw(random, 20), draw(random, 6));
        check(&format!(r"./check {token} 'a\n{token}'"), r"./check § 'a\n§'");
        let query = Unredacted::Prose(format!("is {token} valid").into());
        assert_eq!(preview(&query, false, WIDE).as_str(), "is [redacted] valid");
        for redact in [name, path, label] {
            assert_eq!(redact(token.as_bytes()).as_str(), "[redacted]");
        }
    }
    let opening = format!("{0}BEGIN RSA PRIVATE KEY{0}", "-".repeat(5));
    check(&format!("echo '{opening}\n§\n§"), &format!("echo '{opening}§"));
}

#[test]
fn hides_long_random_runs_except_in_names() {
    let random = &mut Random(3);
    for _ in 0..200 {
        let run = draw(random, 40);
        check(&format!("get example.com/{run}"), "get example.com/§");
        assert_eq!(name(run.as_bytes()).as_str(), run);
    }
}

#[test]
fn keeps_the_words_of_an_argv_apart() {
    let argv = ["tool", "--password", "two words", "it's", "a b"].map(Vec::from);
    let shown = preview(&Unredacted::Argv(argv.into()), false, WIDE);
    assert_eq!(shown.as_str(), "tool --password '[redacted]' \"it's\" 'a b'");
}

#[test]
fn marks_every_cut() {
    for (command, cut, max_chars, expected) in [
        ("écho", false, 4, "écho"),
        ("écho", false, 3, "éc…"),
        ("écho", false, 1, "…"),
        ("écho", true, 0, ""),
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
    for home in homes.split(' ').chain([r"C:\Users\Al Baker"]) {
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
fn no_cut_shows_a_secret() {
    let random = &mut Random(4);
    for template in SECRETS.iter().chain(REWRITTEN.iter().map(|(command, _)| command)) {
        let secret = draw(random, 14);
        let command = template.replace('§', &secret);
        for len in 0..=command.len() {
            let head = Unredacted::Script(command.as_bytes()[..len].into());
            for shown in [preview(&head, true, WIDE), preview(&script(&command), false, len)] {
                let leaks = (0..=10).any(|at| shown.as_str().contains(&secret[at..at + 4]));
                assert!(!leaks, "{template}: {shown:?}");
            }
        }
    }
}

#[test]
fn any_input_gives_one_bounded_line() {
    let random = &mut Random(5);
    let sources: Vec<&[u8]> = SECRETS
        .iter()
        .chain(HARMLESS)
        .chain(REWRITTEN.iter().map(|(command, _)| command))
        .map(|command| command.as_bytes())
        .collect();
    for _ in 0..5_000 {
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
    }
}

#[test]
fn a_key_stays_as_it_was_hidden_wherever_it_is_cut() {
    let token = ["ghp", "Zq7Lm2Xv9Rt4Kp8Wn3Yb6Hd1Fg5Js0Uc7Ae2"].join("_");
    let text = format!("-BEGIN {token} PRIVATE KEY-----body-----END");
    let hidden = "-BEGIN [redacted] PRIVATE KEY-----[redacted]-----END";
    assert_eq!(name(text.as_bytes()).as_str(), hidden);
    for shown in (0..60).map(|len| preview(&script(&text), false, len)) {
        assert_eq!(label(shown.as_str().as_bytes()), shown);
    }
}
