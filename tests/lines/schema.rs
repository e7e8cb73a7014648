//! `docs/lines.schema.json` against real output. Readers may take the schema as open; here it is
//! closed, so that a field missing from either side fails.

use std::collections::BTreeSet;
use std::fs;
use std::sync::LazyLock;

use crate::support::sums::{fixture, summed};
use crate::support::{Scratch, project, recorded};
use serde_json::{Value, json};

static SCHEMA: LazyLock<Value> = LazyLock::new(|| {
    serde_json::from_slice(&fs::read(project("docs/lines.schema.json")).unwrap()).unwrap()
});

const LAST_OF_QUOTA: &str =
    "cases/quota/rollout-2026-12-29T14-12-52-01a2c225-9559-75f3-9dd2-7314e4ab7ca8.jsonl";

/// The fields that were found with a value, as JSON pointers into the schema.
type Seen = BTreeSet<String>;

/// Checks `value` against the part of the schema at the pointer `at`.
fn check(value: &Value, at: &str, seen: &mut Seen) -> Result<(), String> {
    let schema = SCHEMA.pointer(at).ok_or(format!("the schema has no {at}"))?;
    for (keyword, rule) in schema.as_object().unwrap() {
        let here = format!("{at}/{keyword}");
        let mut listed = rule.as_array().map_or(std::slice::from_ref(rule), Vec::as_slice).iter();
        let members = value.as_object().into_iter().flatten();
        let holds = match keyword.as_str() {
            "description" => true,
            "const" | "enum" => listed.any(|allowed| allowed == value),
            "type" => {
                listed.any(|name| name == type_of(value) || (name == "number" && value.is_number()))
            }
            "minimum" => value.is_null() || value.as_f64() >= rule.as_f64(),
            "required" => {
                value.is_null() || listed.all(|key| value.get(key.as_str().unwrap()).is_some())
            }
            "$ref" => check(value, &rule.as_str().unwrap()[1..], seen).map(|()| true)?,
            "items" | "additionalProperties" => {
                let elements = value.as_array().into_iter().flatten();
                for inner in elements.chain(members.map(|(_, member)| member)) {
                    check(inner, &here, seen)?;
                }
                true
            }
            "properties" => {
                for (key, member) in members {
                    let field = format!("{here}/{key}");
                    check(member, &field, seen)?;
                    seen.extend((!member.is_null()).then_some(field));
                }
                true
            }
            _ => panic!("{here} is a keyword that this validator does not know"),
        };
        if !holds {
            return Err(format!("{here} does not allow {value}"));
        }
    }
    Ok(())
}

fn type_of(value: &Value) -> &'static str {
    match value {
        Value::Null => "null",
        Value::Bool(_) => "boolean",
        Value::Number(number) if number.is_f64() => "number",
        Value::Number(_) => "integer",
        Value::String(_) => "string",
        Value::Array(_) => "array",
        Value::Object(_) => "object",
    }
}

fn check_line(line: &Value, seen: &mut Seen) -> Result<(), String> {
    let kind = format!("/$defs/{}", line["kind"].as_str().unwrap());
    assert!(SCHEMA["oneOf"].as_array().unwrap().contains(&json!({"$ref": format!("#{kind}")})));
    check(line, &kind, seen)
}

/// Every view and sum of every rollout among the fixtures and of some SDK calls, with a snapshot
/// before the calls and one that no call follows.
fn lines_of_every_kind() -> Vec<Value> {
    let workspace = Scratch::new();
    let file = workspace.write("input/ticket.json", "{}");
    workspace.write("prompt/task.md", "Count the pears.");
    let measures = ["--workspace", &workspace.path(""), "--prompt", &file, "--schema", &file];
    let mut lines = summed(&[&["snapshot", "--label", "step=one"], &measures[..]].concat(), "");

    let snapshot = format!("{}\n", lines[0]);
    let traces = [
        ("0.177.3/sdk-failure", "turns"),
        ("0.177.3/failure", "exec"),
        ("0.177.3/tools", "exec"),
        ("0.42.0/basic", "exec"),
    ];
    let traces = traces.map(|(name, file)| fs::read_to_string(&recorded(name, file)[0]).unwrap());
    let stdin = format!("{snapshot}{}{snapshot}", traces.concat());
    let [rollouts, misses, waiting] =
        ["", "cases/miss-causes.jsonl", "recordings/0.177.3/approval/waiting"].map(fixture);
    let views = ["call", "request", "item", "thread", "saving"].map(|view| ["--by", view]);
    for view in views.into_iter().chain([["--group", "day,role"], ["--group", "origin,path"]]) {
        lines.extend(summed(&[&view[..], &["-", &rollouts, &misses, &waiting]].concat(), &stdin));
    }
    let exec = fixture("recordings/0.177.3/subagent-exec/exec.jsonl");
    lines.extend(summed(&["--sessions", &rollouts, &exec], ""));
    let [quota, worktrees] = ["cases/quota", "cases/worktrees-split-project"].map(fixture);
    let on_a_plan = fs::read_to_string(fixture(LAST_OF_QUOTA))
        .unwrap()
        .replace(r#""plan_type":null"#, r#""plan_type":"plus""#);
    let on_a_plan = workspace.write("plan.jsonl", on_a_plan);
    for view in ["call", "thread", "window"] {
        lines.extend(summed(&["--by", view, &quota, &worktrees], ""));
        lines.extend(summed(&["--by", view, &on_a_plan], ""));
    }
    let in_a_tier = fixture("cases/service-tier.jsonl");
    for live in [&quota, &on_a_plan, &waiting, &in_a_tier] {
        lines.extend(summed(&["now", "--json", live], ""));
    }
    let [old, new] = ["savings/0.120.0", "savings/0.177.3"].map(fixture);
    lines.extend(summed(&["diff", "--json", &old, &new], ""));
    lines.extend(summed(&["diff", "--json", "--group", "origin", &old, &new], ""));
    lines
}

#[test]
fn the_schema_and_the_output_have_the_same_fields() {
    let mut seen = Seen::new();
    for line in lines_of_every_kind() {
        assert_eq!(check_line(&line, &mut seen), Ok(()), "in {line}");
    }
    for (name, definition) in SCHEMA["$defs"].as_object().unwrap() {
        for (key, _) in definition["properties"].as_object().into_iter().flatten() {
            let field = format!("/$defs/{name}/properties/{key}");
            assert!(seen.contains(&field), "no line has a value for {field}");
        }
    }
}

#[test]
fn a_line_that_departs_from_the_schema_is_refused() {
    let turns = fs::read(&recorded("0.177.3/sdk-two-calls", "turns")[0]).unwrap();
    let line = summed(&[], turns).remove(0);
    assert_eq!(check_line(&line, &mut Seen::new()), Ok(()));
    let departures: [fn(&mut Value); 8] = [
        |line| line["added"] = json!(1),
        |line| line["top_items"][0]["added"] = json!(1),
        |line| drop(line["usage"].as_object_mut().unwrap().remove("output_tokens")),
        |line| line["usage"]["input_tokens"] = json!(-1),
        |line| line["item_counts"]["reasoning"] = json!("1"),
        |line| line["skipped_lines"] = Value::Null,
        |line| line["status"] = json!("done"),
        |line| line["v"] = json!(2),
    ];
    for depart in departures {
        let mut changed = line.clone();
        depart(&mut changed);
        assert!(check_line(&changed, &mut Seen::new()).is_err(), "{changed}");
    }
}
