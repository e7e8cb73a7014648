//! `origin` and `path`: what produced the tokens, and from which file.

use std::collections::BTreeMap;
use std::fs;

use crate::support::build::*;
use crate::support::sums::*;
use crate::support::*;
use serde_json::{Value, json};

/// The origin and the path of each command of the recorded work.
const WORK: [(&str, &str); 12] = [
    ("cat .agents/skills/counting/SKILL.md", "cat .agents/skills/counting/SKILL.md"),
    ("grep -rn apple src docs | sort", "grep null"),
    ("sed -n '1,400p' src/stock.py", "sed src/stock.py"),
    ("cat src/price.py", "cat src/price.py"),
    ("ls src", "ls null"),
    ("cd src && nl -ba stock.py | sed -n '400,1000p'", "nl src/stock.py"),
    ("head -n 200 'docs/fruit list.md'", "head docs/fruit list.md"),
    ("Patch", "apply_patch src/orders.py"),
    ("env LANG=C timeout 60 sh run-tests", "sh null"),
    ("git log --format=%s", "git log null"),
    ("echo building; sleep 17; echo built", "echo + sleep null"),
    ("Poll", "echo + sleep null"),
];

#[test]
fn the_recorded_work_is_laid_on_its_programs_and_files() {
    for release in ["0.120.0", "0.177.3", "0.177.3-direct"] {
        let folder = fixture(&format!("savings/{release}/base"));
        let truth: Value =
            serde_json::from_slice(&fs::read(format!("{folder}/truth.json")).unwrap()).unwrap();
        let turns = truth["threads"][0]["turns"].as_array().unwrap();
        let requests: u64 = turns.iter().map(|turn| turn["requests"].as_u64().unwrap()).sum();
        // A tool call's id has the number of the request that made it. A token is four bytes.
        let mut expected = BTreeMap::<_, (u64, u64)>::new();
        for turn in turns {
            for tool in turn["tool_calls"].as_array().unwrap() {
                let left =
                    requests - tool["call_id"].as_str().unwrap()[5..8].parse::<u64>().unwrap();
                let command = if tool["action"] == "Shell" {
                    &tool["commands"][0]["command"]
                } else {
                    &tool["action"]
                };
                let sum =
                    expected.entry(WORK.iter().find(|it| command == it.0).unwrap().1).or_default();
                let bytes = ["argument_bytes", "output_bytes_sent_to_model"]
                    .map(|key| tool[key].as_u64().unwrap());
                *sum = (sum.0 + 1, sum.1 + left * (bytes[0] + bytes[1]) / 4);
            }
        }
        let groups = lines(&["--group", "origin,path", &folder], "");
        let (items, inputs) = (by_group(&groups, "items"), by_group(&groups, "input_tokens"));
        for (name, (count, input)) in expected {
            assert_eq!(items[name], count, "{release}: {name}");
            // The server also bills each item's framing.
            assert_near(&inputs[name], input as f64, 0.1 * input as f64 + 1_500.0 * count as f64);
        }
        for name in
            ["AGENTS.md AGENTS.md", "base instructions null", "skills list null", "reasoning null"]
        {
            assert!(inputs[name].as_u64() > Some(1_000), "{release}: {name}");
        }
        let is_unnamed =
            |it: &&Value| it["group"]["origin"].as_str().is_none_or(|it| it == "unexplained");
        let unnamed: Vec<_> = groups.iter().filter(is_unnamed).cloned().collect();
        assert!(
            sum(&unnamed, "input_tokens").unwrap_or(0.0)
                < 0.01 * sum(&groups, "input_tokens").unwrap()
        );
    }
}

/// A thread in `project` whose one tool call is what `call` writes.
fn one_tool(project: &str, call: impl FnOnce(Rollout) -> Rollout) -> String {
    let rollout = Rollout::default().header(json!({"id": THREAD, "cwd": project}));
    let rollout = call(rollout.model("gpt-6.3-astra").start("a")).request(1_000, 0, 30);
    rollout.output("c", &"x".repeat(4_000)).reply("Done.").request(2_040, 0, 5).end().text()
}

/// What the tool call's item line says, which its group and the call's list must say too.
#[track_caller]
fn named(trace: &str) -> Value {
    let of = |line: &Value| json!([line["origin"], line["path"]]);
    let name = of(summed(&["--by", "item"], trace).iter().find(|it| it["id"] == "c").unwrap());
    assert_eq!(of(&summed(&[], trace)[0]["context"]["top"][0]), name);
    let groups = summed(&["--group", "origin,path"], trace);
    assert_eq!(of(&groups.iter().find(|it| it["input_tokens"] == 1_040).unwrap()["group"]), name);
    name
}

#[track_caller]
fn assert_commands(project: &str, cases: &[(Value, &str, Option<&str>)]) {
    let mut wrong = Vec::new();
    for (command, origin, path) in cases {
        let (tool, arguments) = match command {
            Value::String(_) => ("exec_command", json!({"cmd": command})),
            Value::Array(_) => ("shell", json!({"command": command})),
            _ => ("exec_command", command.clone()),
        };
        let found = named(&one_tool(project, |it| it.call("c", tool, arguments)));
        wrong.extend((found != json!([origin, path])).then(|| format!("{command}: {found}")));
    }
    assert!(wrong.is_empty(), "{wrong:#?}");
}

#[test]
fn a_command_is_named_by_its_programs_and_its_one_file() {
    assert_commands(
        "/home/kim/shop",
        &[
            (json!("/usr/bin/sed -n 1,9p ./src/a.py"), "sed", Some("src/a.py")),
            (json!("A=1 sudo timeout 60 cargo test --all"), "cargo test", None),
            (json!("git -C src diff"), "git diff", None),
            (json!("pwd; echo ---; cat /home/kim/shop/a.py"), "cat", Some("a.py")),
            (json!("cat ~/shop/a.py"), "cat", Some("a.py")),
            (json!("cat ../notes.md"), "cat", Some("~/notes.md")),
            (json!("cat --number a.py"), "cat", Some("a.py")),
            (json!("cat -n run-tests"), "cat", Some("run-tests")),
            (json!("cat a.py b.py"), "cat", None),
            (json!("cat src/*.py"), "cat", None),
            (json!("cat \"$file\""), "cat", None),
            (json!("rg pear; cat a.py"), "cat + rg", None),
            (json!("cat a.py | rg pear | head"), "cat", Some("a.py")),
            (json!({"cmd": "cat a.py", "workdir": "/home/kim/shop/src"}), "cat", Some("src/a.py")),
            (json!({"cmd": "cd .. && cat a.py", "workdir": "src"}), "cat", Some("a.py")),
            (json!(["bash", "-lc", "cd src && tail -n 5 a.py"]), "tail", Some("src/a.py")),
            (json!({"cmd": "cat a.py", "workdir": "src']}`? Wait, that is wrong."}), "cat", None),
            (json!(["cat", "my file.py"]), "cat", Some("my file.py")),
        ],
    );
}

#[test]
fn powershell_and_windows_paths_get_the_same_names() {
    let powershell = r"C:\Windows\System32\WindowsPowerShell\v1.0\powershell.exe";
    assert_commands(
        r"C:\Users\kim\shop",
        &[
            (json!(r"Get-Content src\a.cs"), "Get-Content", Some("src/a.cs")),
            (
                json!(r"Get-Content -Raw -LiteralPath 'c:\users\kim\Shop\my a.cs'"),
                "Get-Content",
                Some("my a.cs"),
            ),
            (
                json!(r#"Get-Content "C:\Users\kim\shop\src\a.cs" | Select-Object -First 9"#),
                "Get-Content",
                Some("src/a.cs"),
            ),
            (json!(r"Set-Location src; Get-Content .\a.cs"), "Get-Content", Some("src/a.cs")),
            (json!(r"Get-Content C:\Users\kim\notes.md"), "Get-Content", Some("~/notes.md")),
            (json!(r"Get-Content D:\data\a.csv"), "Get-Content", Some("D:/data/a.csv")),
            (
                json!(r"Get-Content \\server\share\a.csv"),
                "Get-Content",
                Some("/server/share/a.csv"),
            ),
            (json!(r"$env:A='1'; & 'C:\Program Files\Git\cmd\git.exe' status"), "git status", None),
            (json!(r"Get-ChildItem -Recurse | Select-String pear"), "Get-ChildItem", None),
            (
                json!([powershell, "-NoProfile", "-Command", r"Get-Content src\a.cs"]),
                "Get-Content",
                Some("src/a.cs"),
            ),
            (json!(["pwsh", "-Command", r"rg.exe pear"]), "rg", None),
            (json!(["cmd.exe", "/c", r"type src\a.cs"]), "type", None),
            (
                json!({"cmd": "cat a.cs", "workdir": r"\\?\C:\Users\kim\shop\src"}),
                "cat",
                Some("src/a.cs"),
            ),
        ],
    );
    let call = &lines(&[], one_tool(r"C:\Users\kim\shop", |it| it.command("c", "ls")))[0];
    assert_eq!(call["project"], "~/shop");
}

#[test]
fn another_tool_goes_by_its_name_even_inside_a_script() {
    let custom = |name: &str, input: &str| json!({"type": "custom_tool_call", "name": name, "call_id": "c", "input": input});
    let function = |name: &str| json!({"type": "function_call", "name": name, "call_id": "c", "arguments": "{}"});
    let patch = |files: &str| format!("*** Begin Patch\n{files}\n*** End Patch");
    let two =
        "text(await tools.exec_command({cmd: 'rg a'}), await tools.exec_command({cmd: 'cat a'}))";
    for (item, expected) in [
        (function("wait_agent"), json!(["wait_agent", null])),
        (function("mcp__orchard__lookup"), json!(["orchard.lookup", null])),
        (
            custom("exec", "text(await tools.mcp__orchard__lookup({}))"),
            json!(["orchard.lookup", null]),
        ),
        (custom("exec", two), json!(["cat + rg", null])),
        (
            custom("apply_patch", &patch("*** Add File: /srv/shop/a.py\n+a")),
            json!(["apply_patch", "a.py"]),
        ),
        (
            custom("apply_patch", &patch("*** Delete File: a\n*** Delete File: b")),
            json!(["apply_patch", null]),
        ),
    ] {
        assert_eq!(named(&one_tool("/srv/shop", |it| it.item(item))), expected);
    }
}

const NAMING_VIEWS: [&[&str]; 6] = [
    &[],
    &["--by", "item"],
    &["--by", "request"],
    &["--by", "thread"],
    &["--group", "origin,path,project"],
    &["--by", "saving", "--what-if", "tool_output_token_limit=1"],
];

#[test]
fn no_secret_gets_out_through_an_origin_a_path_or_a_project() {
    let token = format!("ghp_{}", "opensesame9".repeat(4));
    let commands = [
        format!("cat /tmp/{token}/a"),
        format!("./{token} run"),
        format!("git {token}"),
        "cat https://kim:opensesame9@example.test/a".into(),
        "cat 'https://example.test/a?token=opensesame9'".into(),
        "cat /home/opensesame9/a /mail/opensesame9@example.test".into(),
        "cat /mail/opensesame9@example.test".into(),
        "PASSWORD=opensesame9 ./run".into(),
        "PASSWORD='a opensesame9'; ./run".into(),
        "$env:PASSWORD = 'opensesame9'; ./run".into(),
        "sshpass -p opensesame9 ssh host".into(),
        "echo opensesame9 | sudo -S ls".into(),
        "'opensesame9' | docker login --password-stdin".into(),
        "docker --password opensesame9 login".into(),
        "npm --token opensesame9 publish".into(),
        "cat <<EOF > .env\nopensesame9\nEOF".into(),
        "perl deploy.pl --password opensesame9".into(),
        "perl deploy.pl -p opensesame9".into(),
        "env -S 'PASSWORD=opensesame9 ./run'".into(),
    ];
    let mut leaks = Vec::new();
    for command in &commands {
        let trace = one_tool(&format!("/home/opensesame9/{token}"), |it| it.command("c", command));
        for args in NAMING_VIEWS {
            let found = reshape::without(&["preview"], summed(args, &trace));
            leaks.extend(json!(found).to_string().contains("opensesame9").then_some(command));
        }
    }
    leaks.dedup();
    assert!(leaks.is_empty(), "{leaks:#?}");
}

#[test]
fn without_previews_there_is_no_path_and_no_project() {
    let twice = |it: Rollout| {
        it.command("b", "cat ledger.py").output("b", "x").command("c", "cat ledger.py")
    };
    let trace = one_tool("/srv/orchard", twice);
    let stored = run(&[], &trace).stdout;
    assert!(stored.contains("ledger") && stored.contains("orchard"));
    for args in NAMING_VIEWS {
        for input in [&trace, &stored] {
            let ran = run(&[args, &["--preview", "0"]].concat(), input);
            assert!(
                ran.status == 0
                    && !ran.stdout.contains("ledger")
                    && !ran.stdout.contains("orchard"),
                "{ran:?}"
            );
        }
    }
    let groups = lines(&["--group", "origin,path", "--preview", "0"], &trace);
    assert_eq!(by_group(&groups, "items")["cat null"], 2);
}

#[test]
fn an_address_is_no_path() {
    for address in ["https://bob:hunter2@host.test/a.txt", "data:text/plain,hunter2"] {
        let rollout = Rollout::new()
            .start("a")
            .command("1", &format!("cat {address}"))
            .call("2", "view_image", json!({"path": address}))
            .call("3", "exec_command", json!({"cmd": "cat a.txt", "workdir": address}));
        let items = lines(&["--by", "item"], rollout.text());
        assert_eq!(column(&items, "/path"), json!([null, null, null]));
    }
}

#[test]
fn a_file_is_found_from_the_folder_of_its_own_turn() {
    let mut rollout = Rollout::default().header(json!({"id": THREAD, "cwd": "/srv/shop"}));
    for (id, folder) in [("a", "/srv/shop"), ("b", "/srv/shop/web"), ("c", "/srv/blog")] {
        let turn = rollout.start(id).record("turn_context", json!({"cwd": folder})).prompt("go");
        rollout = turn.command(id, "cat notes.md").output(id, "text").request(900, 0, 9).end();
    }
    let mut items = lines(&["--by", "item"], rollout.text());
    items.retain(|item| item["origin"] == "cat");
    items.sort_by_key(|item| item["call"].as_u64());
    assert_eq!(column(&items, "/path"), json!(["notes.md", "web/notes.md", "/srv/blog/notes.md"]));
}

#[test]
fn a_windows_folder_is_one_project_however_it_is_spelled() {
    let groups = lines(&["--group", "project", &fixture("cases/project-spelled-two-ways")], "");
    assert_eq!(column(&groups, "/group/project"), json!(["C:/src/kiln"]));
}
