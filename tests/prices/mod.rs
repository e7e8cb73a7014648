//! `cost_usd`: of requests, calls and items, at the built-in prices and at the user's.

use std::collections::BTreeSet;
use std::fs;

use crate::support::build::*;
use crate::support::sums::*;
use crate::support::*;
use serde_json::{Value, json};

fn costs(prices: Value, view: &str, trace: &str) -> Value {
    let scratch = Scratch::new();
    let file = scratch.write("prices.json", prices.to_string());
    column(&lines(&["--prices", &file, "--by", view], trace), "/cost_usd")
}

/// A call of a million uncached input tokens, in short requests, for each model.
fn millions(models: &[&str]) -> String {
    let call = |rollout: Rollout, model: &&str| {
        (0..4).fold(rollout.start("t").model(model), |it, _| it.request(250_000, 0, 0)).end()
    };
    models.iter().fold(Rollout::new(), call).text()
}

#[test]
fn each_built_in_model_tier_and_length_costs_what_genai_prices_calculates() {
    let table = fs::read_to_string(project("tests/prices/expected.tsv")).unwrap();
    let rows: Vec<Vec<_>> = table.lines().map(|row| row.split('\t').collect()).collect();
    let (mut rollout, mut expected) = (Rollout::new(), Vec::new());
    for row in &rows[1..] {
        rollout = rollout.tier(Some(row[1]).filter(|&tier| tier != "-")).model(row[0]);
        for (counts, cost) in rows[0].iter().zip(row).skip(2) {
            let counts: Vec<u64> = counts.split(',').map(|it| it.parse().unwrap()).collect();
            let mut usage = usage(counts[0], counts[1], counts[3]);
            usage["cache_write_input_tokens"] = counts[2].into();
            rollout = rollout.record("token_usage_record", json!({"usage": usage}));
            expected.push((row, cost.parse::<f64>().unwrap()));
        }
    }
    let requests = summed(&["--by", "request"], rollout.text());
    assert_eq!(requests.len(), expected.len());
    for (request, (row, cost)) in requests.iter().zip(expected) {
        let found = request["cost_usd"].as_f64();
        assert!(found.is_some_and(|found| (found - cost).abs() < 1e-9), "{row:?}: {found:?}");
    }

    let list: Value =
        serde_json::from_slice(&fs::read(project("src/prices/list.json")).unwrap()).unwrap();
    let checked: BTreeSet<_> = rows.iter().map(|row| row[0]).collect();
    for (model, entry) in list.as_object().unwrap() {
        assert!(entry.is_string() || checked.contains(model.as_str()), "{model} is not checked");
    }
}

#[test]
fn a_call_costs_the_sum_of_its_requests_and_is_null_if_one_is_unpriced() {
    // At $8 for a million, and $16 in a request of over 272,000.
    let rollout = Rollout::new().model("gpt-6.3-astra").start("a").request(200_000, 0, 0);
    let rollout = rollout.request(200_000, 0, 0).request(300_000, 0, 0).end();
    let trace = rollout.start("b").request(1_000, 0, 0).model("homemade").request(1, 0, 0).text();
    let cost = |view| column(&lines(&["--by", view], &trace), "/cost_usd");
    assert_eq!(cost("request"), json!([1.6, 1.6, 4.8, 0.008, null]));
    assert_eq!((cost("call"), cost("thread")), (json!([8, null]), json!([null])));
}

#[test]
fn a_price_is_never_guessed_from_a_like_name() {
    let trace = millions(&["gpt-5.5-2031-01-31", "gpt-5.5-turbo", "gpt-5.55", "codex-auto-review"]);
    assert_eq!(column(&lines(&[], trace), "/cost_usd"), json!([5, null, null, null]));
}

#[test]
fn a_providers_name_for_a_model_has_that_providers_price() {
    let bedrock = lines(&[&fixture("cases/model-name-of-a-provider")], "");
    assert_eq!(column(&bedrock, "/cost_usd"), json!([0.0638, 0.068]));
    let trace = millions(&[
        "GPT-5.5",
        "openai/gpt-5.5",
        "openrouter/OpenAI/gpt-5.5-2031-01-31",
        "us.openai.gpt-6.1-sol",
        "arn:aws:bedrock:us-east-1:1:inference-profile/us.openai.gpt-6.1-sol",
        "homemade/gpt-5.5",
    ]);
    assert_eq!(column(&lines(&[], trace), "/cost_usd"), json!([5, 5, 5, 2.2, 2.2, null]));
}

fn cost_of_case(case: &str) -> Value {
    let folder = fixture(&format!("cases/{case}"));
    column(&lines(&["--prices", &format!("{folder}/prices.json"), &folder], ""), "/cost_usd")
}

#[test]
fn an_entry_with_only_aliases_adds_names_to_a_built_in_model() {
    assert_eq!(cost_of_case("alias-of-a-listed-model"), json!([0.17]));
    let trace = millions(&["ours", "gpt-5.5", "gpt-5.5-codex"]);
    let mut prices = json!({"gpt-5.5-codex": {"aliases": ["ours"], "why": "A note."}});
    assert_eq!(costs(prices.clone(), "call", &trace), json!([5, 5, 5]));
    prices["gpt-5.5"] = rates(1.0, 0.0, 0.0);
    assert_eq!(costs(prices, "call", &trace), json!([1, 1, 1]));
}

#[test]
fn fast_and_priority_are_one_tier() {
    assert_eq!(cost_of_case("fast-price-ignored"), json!([0.22]));
    let call = |it: Rollout, tier| it.tier(Some(tier)).model("m").exchange("t", 1_000_000);
    let trace = ["fast", "priority", "Priority"].into_iter().fold(Rollout::new(), call).text();
    for listed in ["fast", "priority"] {
        let mut model = rates(1.0, 0.0, 0.0);
        model["tiers"] = json!({listed: rates(2.0, 0.0, 0.0)});
        assert_eq!(costs(json!({"m": model}), "call", &trace), json!([2, 2, 2]));
    }
}

#[test]
fn a_file_replaces_the_prices_of_the_models_that_it_names() {
    let trace = millions(&["gpt-5.5", "gpt-5.5-codex", "gpt-6.3-astra", "homemade"]);
    let own = rates(1.0, 0.0, 0.0);
    assert_eq!(costs(json!({"gpt-5.5": own}), "call", &trace), json!([1, 1, 8, null]));
    assert_eq!(costs(json!({"gpt-5.5-codex": own}), "call", &trace), json!([5, 1, 8, null]));
    assert_eq!(costs(json!({"*": own}), "call", &trace), json!([5, 5, 8, 1]));
}

#[test]
fn the_file_of_the_cost_recipe_keeps_working() {
    let prices = json!({
        "gpt-6.3-astra": {"uncached_input_tokens": 2, "cached_input_tokens": 0.2, "output_tokens": 10},
        "*": {"uncached_input_tokens": 1, "cached_input_tokens": 0.1, "output_tokens": 5},
    });
    let mut written = usage(300_000, 100_000, 1_000);
    written["cache_write_input_tokens"] = 50_000.into();
    let rollout = Rollout::new().tier(Some("priority")).model("gpt-6.3-astra");
    let rollout = rollout.start("a").token_count(written.clone(), written.clone()).end();
    let trace = rollout.text() + &jsonl(&[turn(&[], written)]);
    assert_eq!(costs(prices, "call", &trace), json!([0.43, 0.215]));
}

#[test]
fn a_bad_file_of_prices_is_an_error_that_names_the_place() {
    let with = |key: &str, value: Value| {
        let mut entry = rates(1.0, 1.0, 1.0);
        entry[key] = value;
        json!({"m": entry}).to_string()
    };
    let scratch = Scratch::new();
    for (text, place) in [
        ("{\n\"m\": {,}}".into(), "line 2"),
        (String::new(), "line 1"),
        ("[]".into(), "expected an object"),
        (r#"{"m": 3}"#.into(), "m: "),
        (r#"{"m": {"uncached_input_tokens": 1}}"#.into(), "m.output_tokens"),
        (with("output_tokens", json!(-1)), "m.output_tokens"),
        (with("output_tokens", json!(1e300)), "m.output_tokens"),
        (with("cached_input_tokens", json!("0.1")), "m.cached_input_tokens"),
        (with("cached_tokens", json!(1)), "m.cached_tokens"),
        (with("long", rates(1.0, 1.0, 1.0)), "m.long.over"),
        (with("tiers", json!({"flex": {}})), "m.tiers.flex.uncached_input_tokens"),
        (with("aliases", json!([1])), "m.aliases"),
        (with("over", json!(1)), "m.over"),
        (r#"{"m": {"aliases": ["n"]}}"#.into(), "m: expected prices"),
        (r#"{"o3": {"aliases": ["n"], "output_tokens": 1}}"#.into(), "o3.uncached_input_tokens"),
    ] {
        let ran = run(&["--prices", &scratch.write("prices.json", text)], millions(&["m"]));
        assert_eq!((ran.status, ran.stdout.as_str()), (2, ""), "{place}");
        assert!(ran.stderr.contains("prices.json") && ran.stderr.contains(place), "{ran:?}");
    }
    assert_eq!(run(&["--prices", &scratch.path("missing")], "").status, 2);
}

#[test]
fn new_tokens_take_the_uncached_part_and_old_ones_share_the_rest() {
    // A prompt of 100 tokens over a baseline of 900, a command of 50, its output of 950, a reply of 20.
    let rollout = Rollout::new().model("m").start("a").prompt(&"x".repeat(384));
    let rollout =
        rollout.command("c", "cat a.py").request(1_000, 0, 50).output("c", &"x".repeat(3_760));
    let rollout = rollout.reply("Done.").request(2_000, 1_000, 20).end();
    // A prompt of 80 more, and half of the old tokens have left the cache.
    let trace = rollout.start("b").prompt(&"x".repeat(304)).request(2_100, 1_000, 0).end().text();

    // In millionths of a dollar: 10 for a new token, 1 for an old one, and 5.5 in the last request.
    let (first, command) = (100.0 * (10.0 + 1.0 + 5.5), 50.0 * 100.0 + 1_000.0 * (10.0 + 5.5));
    let (reply, second) = (20.0 * (100.0 + 10.0), 80.0 * 10.0);
    let prices = json!({"m": rates(10.0, 1.0, 100.0)});
    assert_eq!(costs(prices.clone(), "request", &trace), json!([0.015, 0.013, 0.012]));
    let scratch = Scratch::new();
    let file = scratch.write("prices.json", prices.to_string());
    let mut items = lines(&["--prices", &file, "--by", "item"], &trace);
    items.sort_by_key(|item| item["line"].as_u64());
    assert_eq!(items.len(), 4);
    for (item, cost) in items.iter().zip([first, command, reply, second]) {
        assert_dollars(&item["cost_usd"], cost / 1e6);
    }
    let origins = by_group(&lines(&["--prices", &file, "--group", "origin"], &trace), "cost_usd");
    for (origin, cost) in [
        ("built-in tools", 9.0 * first),
        ("prompts", first + second),
        ("cat", command),
        ("replies", reply),
    ] {
        assert_dollars(&origins[origin], cost / 1e6);
    }
}
