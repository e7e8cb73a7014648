//! Whose a request is, and under which settings it was made.

use std::fs;

use crate::support::build::*;
use crate::support::sums::*;
use crate::support::*;
use serde_json::{Value, json};

fn view(args: &[&str], case: &str) -> Vec<Value> {
    summed(&[args, &[&fixture(&format!("cases/{case}"))]].concat(), "")
}

#[test]
fn each_request_has_the_model_and_the_tier_that_the_server_saw() {
    for case in ["fast-tier", "model-switch"] {
        let ledger = fs::read_to_string(fixture(&format!("cases/{case}/ledger.jsonl"))).unwrap();
        let (billed, requests) = (parse_lines(&ledger), view(&["--by", "request"], case));
        for field in ["/model", "/service_tier", "/usage/input_tokens"] {
            assert_eq!(column(&requests, field), column(&billed, field), "{case}");
        }
    }
}

#[test]
fn only_a_release_that_states_the_tier_late_has_it_taken_back_to_the_first_call() {
    let tiers = |version: &str, tier| {
        let rollout = Rollout::default().header(json!({"id": THREAD, "cli_version": version}));
        let trace = rollout.exchange("a", 100).tier(tier).exchange("b", 200).text();
        column(&lines(&[], trace), "/service_tier")
    };
    assert_eq!(tiers("0.153.4", Some("priority")), json!(["priority", "priority"]));
    assert_eq!(tiers("0.153.4", None), json!([null, null]));
    assert_eq!(tiers("0.163.0", Some("priority")), json!([null, "priority"]));
}

#[test]
fn a_turn_has_its_own_folder() {
    assert_eq!(column(&view(&[], "folder-change"), "/project"), json!(["~/project", "~/orchard"]));
}

#[test]
fn worktrees_are_one_repository() {
    let case = "worktrees-split-project";
    assert_eq!(view(&["--group", "project"], case).len(), 3);
    let repositories = view(&["--group", "repository"], case);
    assert_eq!(by_group(&repositories, "cost_usd"), json!({"git.example.invalid/ann/kiln": 0.51}));
}

#[test]
fn a_remote_is_one_repository_however_it_is_written_and_shows_no_password() {
    for url in [
        "https://git.example.invalid/ann/kiln.git",
        "https://ann:Autumn24@git.example.invalid:8443/ann/kiln/",
        "ssh://git@git.example.invalid/ann/kiln.git",
        "git@git.example.invalid:ann/kiln.git",
    ] {
        let header = json!({"id": THREAD, "cwd": "/srv/kiln", "git": {"repository_url": url, "branch": "glaze"}});
        let calls = lines(&[], Rollout::default().header(header).exchange("a", 1).text());
        assert_has(
            &calls[0],
            json!({"repository": "git.example.invalid/ann/kiln", "branch": "glaze"}),
        );
    }
}

#[test]
fn a_home_folder_on_a_wsl_share_shows_no_user() {
    assert_eq!(column(&view(&[], "wsl-share-shows-user"), "/project"), json!(["~/kiln"]));
}

#[test]
fn a_thread_that_codex_starts_for_itself_is_no_main_thread() {
    assert_eq!(column(&view(&[], "internal-source-is-main"), "/role"), json!(["subagent"]));
    let header = json!({"id": THREAD, "source": {"internal": "guardian"}});
    let calls = lines(&[], Rollout::default().header(header).exchange("a", 1).text());
    assert_eq!(calls[0]["role"], "approval_review");
}

#[test]
fn a_failed_call_has_the_kind_of_its_error_and_never_the_message() {
    let ran = run_by(&[&fixture("cases/quota")], "", usize::MAX);
    let failed: Vec<_> =
        ran.lines().into_iter().filter(|call| call["status"] == "failed").collect();
    assert!(
        !failed.is_empty() && failed.iter().all(|call| call["error"] == "usage_limit_exceeded")
    );
    assert!(!ran.stdout.contains("usage limit"));
}
