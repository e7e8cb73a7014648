//! A gate cannot pass by accident.

use crate::support::build::*;
use crate::support::*;
use serde_json::json;

#[test]
fn a_misspelt_item_type_fails_and_names_the_types_that_were_there() {
    let search = json!({"id": "a", "type": "web_search", "query": "pears"});
    let [searching, quiet] =
        [search, command_item("a", "ls", "")].map(|item| turn(&[item], usage(1, 0, 1)).to_string());
    let misspelt = run(&["--max", "item_counts.web_searches=0"], &searching);
    assert!(misspelt.status != 0 && misspelt.stderr.contains("web_search"), "{misspelt:?}");
    let status = |trace| run(&["--max", "item_counts.web_search=0"], trace).status;
    assert_eq!([status(&searching), status(&quiet)], [1, 0]);
}

#[test]
fn a_misspelt_label_fails_a_gate_and_names_the_labels_that_were_there() {
    let folder = Scratch::new();
    let stored = run(&["--label", "step=plan"], turn(&[], usage(10, 0, 1)).to_string()).stdout;
    let trace = folder.write("trace.json", stored);
    let gate =
        |key| run(&["diff", "--group", key, "--max", "change.input_tokens=0", &trace, &trace], "");
    assert_eq!(gate("label.step").status, 0);
    let misspelt = gate("label.stpe");
    assert!(misspelt.status == 1 && misspelt.stderr.contains("found are: step"), "{misspelt:?}");
}

#[test]
fn a_budget_on_the_total_cost_includes_delegated_work() {
    let recording = "0.177.3/subagent-exec";
    let (home, log) = (Scratch::new(), std::fs::read(&recorded(recording, "exec")[0]).unwrap());
    let alone = run_at_home(&home, &["--max", "total_cost_usd=100"], &log);
    assert_eq!((alone.status, column(&alone.lines(), "/total_cost_usd")[1].is_null()), (1, true));
    for rollout in recorded(recording, "rollout") {
        home.add_session(&rollout);
    }
    let call = run_at_home(&home, &[], &log).lines().remove(1);
    let [own, delegated] =
        [&call["cost_usd"], &call["delegated"]["cost_usd"]].map(|it| it.as_f64().unwrap());
    sums::assert_dollars(&call["total_cost_usd"], own + delegated);
    let status = |field: &str| {
        let budget = format!("{field}={}", own + delegated / 2.0);
        run_at_home(&home, &["--max", &budget], call.to_string()).status
    };
    assert_eq!([status("cost_usd"), status("total_cost_usd")], [0, 1]);
}
