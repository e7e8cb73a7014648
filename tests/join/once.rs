//! In any sum each call counts once, however many copies of it the inputs hold.

use std::fs;

use crate::support::build::*;
use crate::support::random::Random;
use crate::support::sums::*;
use crate::support::*;
use serde_json::{Value, json};

fn input_tokens(args: &[&str]) -> Option<f64> {
    sum(&summed(&[&["--group", "thread"], args].concat(), ""), "input_tokens")
}

#[test]
fn of_two_homes_that_were_synced_the_fuller_copy_counts() {
    let [laptop, desktop] = ["laptop", "desktop"]
        .map(|home| fixture(&format!("cases/same-rollout-in-two-homes/{home}")));
    let inside = format!("{desktop}/sessions");
    for paths in [[&laptop, &desktop], [&desktop, &laptop], [&desktop, &inside]] {
        assert_eq!(input_tokens(&paths.map(String::as_str)), Some(210_000.0), "{paths:?}");
    }
}

#[test]
fn a_home_means_its_sessions_and_not_the_checkouts_in_it() {
    let home = Scratch::new();
    let thread = |n: u64| Rollout::default().header(json!({"id": uuid(n)})).exchange("a", n).text();
    home.add_thread(&uuid(1), thread(1));
    home.write(&format!("archived_sessions/{}", file_name(&uuid(10))), thread(10));
    home.write(&format!("worktrees/a1/kiln/tests/{}", file_name(&uuid(100))), thread(100));
    assert_eq!(input_tokens(&[&home.path("")]), Some(11.0));
}

#[test]
fn a_subagent_of_another_thread_does_not_let_a_gate_pass() {
    let [old, new] =
        ["old", "new"].map(|run| fixture(&format!("cases/unrelated-subagent/{run}.jsonl")));
    let ran = run(&["diff", "--json", "--max", "change.input_tokens=0", &old, &new], "");
    assert_eq!((ran.status, column(&ran.lines(), "/change/input_tokens")), (1, json!([null])));
    assert!(run(&["--group", "role", &new], "").stderr.contains("subagents of 1 call"));
}

/// Writes copies of a recording in every form, and names a random selection that holds all of it.
fn some_copies(recording: &str, folder: &Scratch, random: &mut Random) -> Vec<String> {
    let mut paths = Vec::new();
    for (number, rollout) in ledger::rollouts(recording).iter().enumerate() {
        let name = rollout.file_name().unwrap().to_str().unwrap();
        let name = name.trim_end_matches(".zst");
        let text =
            String::from_utf8(zstd::decode_all(&*fs::read(rollout).unwrap()).unwrap()).unwrap();
        let stored = run_by(&[], &text, usize::MAX).stdout;
        let whole = [
            folder.write(&format!("a/{name}"), &text),
            folder.write(&format!("a/{name}.zst"), zstd::encode_all(text.as_bytes(), 1).unwrap()),
            folder.write(&format!("b/{}", name.replace(".jsonl", " (1).jsonl")), &text),
            folder.write(&format!("renamed-{number}.txt"), &text),
            folder.write(&format!("stored-{number}/context-trace.json"), &stored),
            folder.write(&format!("twice-{number}.json"), stored.repeat(2)),
        ];
        for _ in 0..=random.below(3) {
            paths.push(whole[random.below(whole.len())].clone());
        }
        if random.below(2) == 0 {
            let records: Vec<_> = text.split_inclusive('\n').collect();
            let start = records[..1 + random.below(records.len())].concat();
            paths.push(folder.write(&format!("synced-early/{name}"), start));
        }
    }
    paths.extend((random.below(3) == 0).then(|| folder.path("a")));
    for place in 1..paths.len() {
        paths.swap(place, random.below(place + 1));
    }
    paths
}

#[test]
fn shuffled_repeated_copied_and_stored_inputs_give_the_servers_bill() {
    for seed in 0..60 {
        let recording = ["0.177.3-subagents", "0.145.0-subagents", "0.177.3-approval"][seed % 3];
        let ledger = parse_lines(
            &fs::read_to_string(ledger::folder(recording).join("ledger.jsonl")).unwrap(),
        );
        let usages: Vec<Value> = ledger.iter().map(|request| request["usage"].clone()).collect();
        let folder = Scratch::new();
        let paths = some_copies(recording, &folder, &mut Random(seed as u64));
        for keys in ["thread", "role,category"] {
            let args = ["--group", keys].into_iter().chain(paths.iter().map(String::as_str));
            let groups = summed(&args.collect::<Vec<_>>(), "");
            for counter in ["input_tokens", "output_tokens"] {
                assert_eq!(
                    sum(&groups, counter),
                    sum(&usages, counter),
                    "seed {seed}, {keys}: {paths:#?}"
                );
            }
        }
    }
}

#[test]
fn an_exec_log_its_stored_lines_and_its_rollout_are_one_bill() {
    let recording = "0.177.3/resume";
    let [log, rollout, truth] = ["exec", "rollout", "truth"]
        .map(|name| recorded(recording, name)[0].to_str().unwrap().to_owned());
    let truth: Value = serde_json::from_slice(&fs::read(truth).unwrap()).unwrap();
    let turns = truth["threads"][0]["turns"].as_array().unwrap();
    let billed =
        sum(&turns.iter().map(|turn| turn["usage"].clone()).collect::<Vec<_>>(), "input_tokens");
    let folder = Scratch::new();
    let stored = folder.write("stored.json", run_by(&[&log], "", usize::MAX).stdout);
    let forms = [log.as_str(), &rollout, &stored];
    for first in forms {
        for second in forms {
            assert_eq!(input_tokens(&[first, second]), billed, "{first} {second}");
        }
    }
}

#[test]
fn approval_reviews_count_once_however_many_come_before_their_parents() {
    const REVIEWS: u64 = 9_000;
    let mut reviewers = String::new();
    let mut parents = String::new();
    for n in 0..REVIEWS {
        let (parent, reviewer, turn) = (uuid(2 * n), uuid(2 * n + 1), format!("turn {n}"));
        let source = json!({"subagent": {"other": "guardian"}});
        let header = json!({"id": reviewer, "session_id": parent, "parent_thread_id": parent, "source": source});
        let started = json!({"type": "task_started", "turn_id": "review", "root_turn_id": turn});
        reviewers +=
            &Rollout::default().header(header).event(started).request(10, 0, 0).end().text();
        let own = Rollout::default().header(json!({"id": parent})).start(&turn).request(100, 0, 0);
        let note = json!({"type": "raw_response_completed", "response_id": "g", "token_usage": usage(10, 0, 0),
                          "guardian": {"parent_turn_id": turn, "model": "m"}});
        parents += &own.event(note).end().text();
    }
    let groups = summed(&["--group", "role"], reviewers + &parents);
    assert_eq!(
        by_group(&groups, "input_tokens"),
        json!({"main": 100 * REVIEWS, "approval_review": 10 * REVIEWS})
    );
}

#[test]
fn thousands_of_subagents_are_each_joined_to_their_own_call() {
    const CALLS: u64 = 4_000;
    let home = Scratch::new();
    let mut parent = Rollout::new();
    let mut log = String::new();
    for n in 1..=CALLS {
        let turn = format!("turn {n}");
        let source = json!({"subagent": {"thread_spawn": {"parent_thread_id": THREAD}}});
        let child = Rollout::default()
            .header(json!({"id": uuid(n), "session_id": THREAD, "source": source}));
        let started = json!({"type": "task_started", "turn_id": "own", "root_turn_id": turn});
        home.add_thread(&uuid(n), child.event(started).request(n, 0, 0).end().text());
        parent = parent.exchange(&turn, 10);
        log += &jsonl(&exec_run(THREAD, &[], usage(10 * n, 0, 0)));
    }
    home.add_thread(THREAD, parent.text());
    // A search of the whole home, since these ids are years older than the builder's records.
    let calls = summed(&["--sessions", &home.path("sessions")], log);
    assert_eq!(
        column(&calls, "/delegated/usage/input_tokens"),
        json!((1..=CALLS).collect::<Vec<_>>())
    );
}

#[test]
fn skipping_the_rollouts_that_ended_before_since_changes_no_sum() {
    let home = Scratch::new();
    let mut paths = ledger::rollouts("0.177.3-subagents");
    paths.extend(recorded("0.177.3/fork-paginated", "rollout"));
    paths.extend(recorded("0.145.0/fork-legacy", "rollout"));
    for path in &paths {
        // Neither a file's time nor its name says when its last record was written.
        let copy = fs::File::options().write(true).open(home.add_session(path)).unwrap();
        copy.set_modified(std::time::UNIX_EPOCH).unwrap();
    }
    let requests = summed(&["--by", "request", &home.path("")], "");
    for request in &requests {
        let since = request["at"].as_str().unwrap();
        let later: Vec<_> = requests
            .iter()
            .filter(|it| it["at"].as_str() >= Some(since))
            .map(|it| it["usage"].clone())
            .collect();
        assert_eq!(
            input_tokens(&["--since", since, &home.path("")]),
            sum(&later, "input_tokens"),
            "{since}"
        );
    }
}
