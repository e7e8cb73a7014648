//! From the bill to its cause: selections, and the commands that the report suggests.

use super::page::*;
use crate::support::Scratch;
use crate::support::build::{file_name, uuid};
use serde_json::json;

/// The first task searches twice, for 3,000 tokens that are sent twice as new and for 500 that are
/// sent once, and has a subagent. The second, a week later, reads a file.
fn home(folder: &str) -> Scratch {
    let home = Scratch::new();
    let write = |id: u64, text: String| {
        home.write(&format!("{folder}/2026/01/01/{}", file_name(&uuid(id))), text);
    };
    let git = json!({"branch": "fix-tax", "repository_url": "https://example.com/acme/shop.git"});
    let first = begun(json!({"id": uuid(1), "cwd": "/srv/shop", "git": git}), "m");
    let first = first.command("c1", "rg -n total src").request(1000, 0, 0);
    let first =
        first.output("c1", &"x".repeat(12_000)).command("c2", "rg tax").request(4000, 1000, 0);
    write(1, first.output("c2", &"x".repeat(2000)).reply("done").request(4500, 0, 0).end().text());

    let spawn = json!({"subagent": {"thread_spawn": {"parent_thread_id": uuid(1)}}});
    let header = json!({"id": uuid(2), "cwd": "/srv/shop", "source": spawn, "git": git});
    write(2, begun(header, "m").reply("done").request(500, 0, 0).end().text());

    let second =
        begun(json!({"id": uuid(0x100), "cwd": "/srv/it's $(blog)"}), "m").wait(7 * 86_400);
    let second = second.command("c", "cat 'a;b (c).md'").request(1000, 0, 0);
    write(
        0x100,
        second.output("c", &"x".repeat(4000)).reply("done").request(2000, 1000, 0).end().text(),
    );
    home
}

#[test]
fn one_program_is_shown_as_its_commands_in_dollars() {
    let home = home("sessions");
    let page = priced(&["report", &home.path(""), "--where", "origin=rg"], "");
    let items = "line rg -n total src $0.60 92% 6,000 3,000 2 8 rg tax $0.05 7.7% 500 500 1 11";
    assert_says(&page, &["Cost $0.65", "rg (searches) $0.65 100%", items]);
    assert_lacks(&page, &["cat ", "prompts"]);
}

#[test]
fn a_task_is_found_by_the_start_of_its_id_and_is_recognised_by_its_row() {
    let home = home("sessions");
    let prices = home.write("prices", PRICES);
    let in_home = |args: &[&str]| {
        checked(outcome(&mut command(&home, &[&["report", "--prices", &prices], args].concat())))
    };
    let row = "01900000-0001 2026-01-01 shop fix-tax $0.91";
    assert_says(&in_home(&[]), &[row, &format!("{prices} {}", uuid(1))]);
    for args in [&["01900000-000"][..], &["--where=task=01900000-0001"], &["--where=project=shop"]]
    {
        let page = in_home(args);
        assert_says(
            &page,
            &["Cost $0.91", row, "01900000-0001#1 2026-01-01 00:00 $0.86", "rg tax"],
        );
    }
    let ambiguous = outcome(&mut command(&home, &["report", "01900000"]));
    assert_eq!(ambiguous.status, 2);
    assert_says(&ambiguous.stderr, &["2 tasks start with 01900000"]);
}

#[test]
fn calls_and_items_count_only_what_is_selected() {
    let page = priced(&["report", "--until=2026-01-01T00:00:12Z"], &two_calls().text());
    // Only the first two requests are selected, and the second sends the output of `make` as new.
    assert_says(&page, &["Cost $0.73", "make $0.40 55% 4,000 4,000 1"]);
    let page = priced(&["report", "--where=origin=make"], &two_calls().text());
    assert_says(&page, &["call 1 2026-01-01 00:00 $0.44", "call 2 2026-01-01 01:00 $0.40"]);
}

#[test]
fn every_key_sums_to_the_same_bill_and_top_limits_the_groups() {
    let home = home("sessions");
    for (key, first) in [
        ("week", "2026-W01 $0.91"),
        ("call", "000000000001#1 $0.86"),
        ("repository", "example.com/acme/shop $0.91"),
        ("branch", "fix-tax $0.91"),
    ] {
        let page = priced(&["report", &home.path(""), "--top=1", "--group", key], "");
        assert_says(&page, &[first, " more $0.2", "total $1.12 100%"]);
    }
    let page = priced(
        &["report", "--group=input", &home.path(""), "-"],
        &two_calls().text().replace("-0000-", "-0fff-"),
    );
    assert_says(&page, &["- $1.75", "$1.12", "total $2.87"]);
}

#[test]
fn a_selection_of_nothing_names_values_that_exist() {
    let ran = ran(&["report", &home("sessions").path(""), "--where=origin=grep"], "");
    assert_says(&ran.stdout, &["No request is selected"]);
    assert_says(&ran.stderr, &["nothing has origin=grep; some values are", "rg"]);
}

#[test]
fn whole_requests_are_priced_again_but_a_part_of_them_is_not() {
    let scratch = Scratch::new();
    let cheaper =
        r#"{"n": {"uncached_input_tokens": 50, "cached_input_tokens": 5, "output_tokens": 500}, "#;
    let prices = scratch.write("prices", PRICES.replacen('{', cheaper, 1));
    let args = ["report", "--prices", &prices, "--what-if=model=n"];
    assert_says(&checked(ran(&args, &two_calls().text())), &[r#"codex -c model="n" $0.88 50%"#]);
    assert_eq!(ran(&[&args[..], &["--where=origin=make"]].concat(), "").status, 2);
}

/// Follows every suggestion three levels down, through a shell, from a folder with an awkward name.
#[cfg(unix)]
#[test]
fn every_suggested_command_works_as_printed() {
    let folder = "a 'b' $(c) \"d\" !*";
    let home = home(folder);
    home.write("prices", PRICES);
    let shell = |line: &str| {
        let script = format!(r#"ctxtrace() {{ "$0" "$@"; }}; {line}"#);
        let mut shell = crate::support::isolated("sh");
        shell.args(["-c", &script, crate::support::BINARY]).env("HOME", &home.0).env("TZ", "UTC");
        let ran = outcome(shell.current_dir("/"));
        assert_eq!((ran.status, ran.stderr.as_str()), (0, ""), "{line}");
        ran.stdout
    };
    let start = "ctxtrace report ~/a* --prices ~/prices --since 2025-01-01";
    let mut commands = ["", "--where origin=cat", "--where project=shop", "--group project,path"]
        .map(|more| format!("{start} {more}"))
        .to_vec();
    let mut seen = String::new();
    for _ in 0..3 {
        for line in std::mem::take(&mut commands) {
            let page = shell(&line);
            if line.starts_with("sed") {
                assert_says(&page, &["\"type\":"]);
                continue;
            }
            assert_says(&page, &["Cost $", "at your prices"]);
            for next in page.lines().filter_map(|line| line.strip_prefix(ARROW)) {
                assert!(next.starts_with("sed") || next.contains("--since 2025-01-01"), "{next}");
                commands.push(next.into());
                seen += next;
            }
        }
    }
    assert_says(
        &seen,
        &["origin=rg", "'path=a;b (c).md'", "task=", "'call=", "project=", "sed -n 8p <~/"],
    );
    assert_lacks(&seen, &[home.0.to_str().unwrap()]);
    assert_lacks(&report(&[], &two_calls().text()), &[ARROW]);
}
