//! Items whose true token sizes are known get those sizes back, and the views agree.

use crate::support::build::*;
use crate::support::random::Random;
use crate::support::sums::*;
use crate::support::*;
use serde_json::{Value, json};

const BASELINE: u64 = 9_000;
/// A prompt of 40 bytes, and its estimate.
const PROMPT: &str = "Count the apples and pears, and tell me.";
const PROMPT_TOKENS: u64 = 14;
const RESPONSE_TOKENS: u64 = 50;

/// Where a release writes a request's usage.
#[derive(Clone, Copy, Debug)]
enum Usage {
    BeforeTheCalls,
    BeforeTheOutputs,
    AfterTheOutputs,
}

const ORDERS: [Usage; 3] = [Usage::BeforeTheCalls, Usage::BeforeTheOutputs, Usage::AfterTheOutputs];

/// A thread whose true context size is known. Its outputs have twice the tokens that their lengths
/// suggest, so an estimate from lengths alone would be far out.
struct Model {
    rollout: Rollout,
    order: Usage,
    context: u64,
    cached: u64,
}

impl Model {
    fn new(order: Usage) -> Model {
        Model { rollout: Rollout::new(), order, context: BASELINE, cached: 0 }
    }

    fn write(mut self, add: impl FnOnce(Rollout) -> Rollout) -> Model {
        self.rollout = add(self.rollout);
        self
    }

    fn ask(mut self) -> Model {
        self.context += PROMPT_TOKENS;
        self.write(|rollout| rollout.start("turn").prompt(PROMPT))
    }

    fn respond(
        mut self,
        items: impl FnOnce(Rollout) -> Rollout,
        outputs: impl FnOnce(Rollout) -> Rollout,
    ) -> Model {
        let (input, cached) = (self.context, self.cached);
        let bill = |rollout: Rollout| rollout.request(input, cached, RESPONSE_TOKENS);
        self.rollout = match self.order {
            Usage::BeforeTheCalls => outputs(items(bill(self.rollout))),
            Usage::BeforeTheOutputs => outputs(bill(items(self.rollout))),
            Usage::AfterTheOutputs => bill(outputs(items(self.rollout))),
        };
        (self.cached, self.context) = (input, input + RESPONSE_TOKENS);
        self
    }

    /// One response that runs these commands, each of which prints so many tokens.
    fn run(self, commands: &[(&str, u64)]) -> Model {
        let calls =
            |rollout| commands.iter().fold(rollout, |r: Rollout, (id, _)| r.command(id, id));
        let text = |tokens: u64| "x".repeat(((tokens / 2 - 9) * 36).div_ceil(10) as usize);
        let outputs = |rollout| {
            commands.iter().fold(rollout, |r: Rollout, (id, tokens)| r.output(id, &text(*tokens)))
        };
        let mut model = self.respond(calls, outputs);
        model.context += commands.iter().map(|(_, tokens)| tokens).sum::<u64>();
        model
    }

    fn answer(self) -> Model {
        self.respond(|rollout| rollout.reply("Done."), |rollout| rollout).write(Rollout::end)
    }

    fn compact(mut self, left: u64) -> Model {
        (self.context, self.cached) = (BASELINE + left, 0);
        self.write(|rollout| rollout.record("compacted", json!({"message": ""})))
    }

    fn lines(&self, view: &str) -> Vec<Value> {
        lines(&["--by", view], self.rollout.text())
    }

    /// Each command's id, tokens and times sent.
    fn commands(&self) -> Value {
        let mut items = self.lines("item");
        items.retain(|item| item["type"] == "command_execution");
        items.sort_by_key(|item| item["line"].as_u64());
        items.iter().map(|item| json!([item["id"], item["tokens"], item["times_sent"]])).collect()
    }
}

#[test]
fn outputs_get_their_true_sizes_wherever_usage_is_written() {
    for order in ORDERS {
        let model =
            Model::new(order).ask().run(&[("a", 1_000)]).run(&[("b", 300), ("c", 900)]).answer();
        let model = model.ask().run(&[("d", 5_000)]).answer();
        let expected = json!([["a", 1_000, 4], ["b", 300, 3], ["c", 900, 3], ["d", 5_000, 1]]);
        assert_eq!(model.commands(), expected, "{order:?}");
        let context = &model.lines("call")[1]["context"];
        assert_eq!(
            context["held_tokens"],
            json!({"baseline": BASELINE, "user": 2 * PROMPT_TOKENS, "assistant": 200, "command_output": 7_200})
        );
        assert_has(
            context,
            json!({"window_tokens": 200_000, "first_tokens": 11_378, "peak_tokens": 16_428, "top": [
                {"id": "d", "category": "command_output", "times_sent": 1, "carried_tokens": 5_000, "preview": "d"},
                {"id": "a", "tokens": 1_000, "times_sent": 2, "carried_tokens": 2_000},
                {"id": "c"}, {"id": "b"}, {"type": "user_message"},
            ]}),
        );
    }
}

#[test]
fn compaction_ends_what_came_before_it() {
    for order in ORDERS {
        let model = Model::new(order)
            .ask()
            .run(&[("a", 4_000)])
            .run(&[("b", 200)])
            .compact(700)
            .run(&[("c", 600)])
            .answer();
        assert_eq!(
            model.commands(),
            json!([["a", 4_000, 1], ["b", null, 0], ["c", 600, 1]]),
            "{order:?}"
        );
        let call = &model.lines("call")[0];
        assert_eq!(
            call["context"]["held_tokens"],
            json!({"baseline": BASELINE, "compaction": 700, "assistant": 50, "command_output": 600})
        );
        assert_has(
            call,
            json!({"context": {"compactions": 1}, "cache": {"misses": 1, "missed_tokens": BASELINE + 700}}),
        );
    }
}

#[test]
fn a_rollback_takes_the_undone_call_out_and_leaves_nothing_unexplained() {
    let mut model = Model::new(Usage::BeforeTheOutputs).ask().run(&[("kept", 500)]).answer();
    let before = model.context;
    model = model.ask().run(&[("undone", 8_000)]).answer();
    model =
        model.write(|rollout| rollout.event(json!({"type": "thread_rolled_back", "num_turns": 1})));
    model.context = before;
    let model = model.ask().answer();
    assert_eq!(model.commands(), json!([["kept", 500, 4], ["undone", 8_000, 1]]));
    let held = json!({"baseline": BASELINE, "user": 2 * PROMPT_TOKENS, "assistant": 100, "command_output": 500});
    assert_eq!(model.lines("call")[2]["context"]["held_tokens"], held);
}

#[test]
fn an_image_weighs_a_thousand_tokens_whatever_its_bytes() {
    let image = json!({"type": "input_image", "image_url": format!("data:image/png;base64,{}", "A".repeat(40_000))});
    let message = json!({"type": "message", "role": "user", "content": [image]});
    let rollout = Rollout::new().start("a").item(message).reply("A pear.").request(5_000, 0, 9);
    assert_eq!(
        lines(&[], rollout.text())[0]["context"]["held_tokens"],
        json!({"baseline": 3_996, "user": 1_004})
    );
}

#[test]
fn hosted_search_results_that_are_dropped_are_no_cache_miss() {
    let rollout = Rollout::new()
        .start("a")
        .command("a", "ls")
        .request(5_000, 0, 0)
        .item(json!({"type": "web_search_call"}))
        .request(25_000, 5_000, 0)
        .item(json!({"type": "web_search_call"}))
        .request(15_000, 5_000, 0)
        .reply("Found.")
        .request(5_000, 5_000, 0);
    let requests = lines(&["--by", "request"], rollout.text());
    assert_eq!(column(&requests, "/held_tokens/web_search"), json!([null, 20_000, 10_000, null]));
    assert_eq!(column(&requests, "/added_tokens"), json!([5_000, 20_000, -10_000, -10_000]));
    assert_eq!(column(&requests, "/missed_tokens"), json!([0, 0, 0, 0]));
}

#[test]
fn search_results_that_stay_in_the_context_are_not_unexplained() {
    let requests = lines(&["--by", "request", &fixture("cases/search-kept.jsonl")], "");
    // The searching request grew by 12,042, of which the call and its output were 30 and 9.
    let results = column(&requests, "/held_tokens/web_search");
    assert_eq!(results, json!([null, 12_003, 12_003, 12_003]));
    assert_eq!(column(&requests, "/held_tokens/unexplained"), json!([null, null, null, null]));
}

#[test]
fn an_output_of_one_byte_to_a_token_gets_all_of_its_growth() {
    let call = &lines(&[&fixture("cases/dense-output.jsonl")], "")[0];
    assert_eq!(call["context"]["held_tokens"]["command_output"], 18_041 - 10_000 - 30);
    assert_eq!(call["context"]["held_tokens"]["unexplained"], Value::Null);
}

#[test]
fn each_kind_of_text_has_its_own_bytes_to_a_token() {
    let text = |bytes| "x".repeat(bytes);
    let header = json!({"id": THREAD, "base_instructions": {"text": text(4_850)}});
    let rollout = Rollout::default().header(header).start("a");
    let rollout = rollout.message("developer", &[&text(4_300)]).prompt(&text(4_000));
    let trace = rollout.reply("So.").request(10_000, 0, 0).text();
    assert_has(
        &by_group(&summed(&["--group", "origin"], &trace), "input_tokens"),
        json!({"base instructions": 1_000, "developer.instructions": 1_002, "prompts": 1_004,
               "built-in tools": 6_994}),
    );
}

#[test]
fn only_a_step_between_two_known_tiers_is_a_cause_of_a_miss() {
    let step = |rollout: Rollout, tier| rollout.tier(Some(tier)).request(9_000, 0, 0);
    let first = Rollout::new().model("m").start("a").request(9_000, 0, 0);
    let trace = ["priority", "fast", "default"].into_iter().fold(first, step).text();
    let causes = column(&lines(&["--by", "request"], trace), "/miss_cause");
    assert_eq!(causes, json!([null, "unknown", "unknown", "service_tier_changed"]));
}

#[test]
fn now_counts_pending_outputs_and_earlier_reasoning_towards_a_compaction() {
    // Codex takes 54,200 bytes of Base64 for 40,000 of text, which is 10,000 tokens.
    let reasoning = json!({"type": "reasoning", "encrypted_content": "A".repeat(54_200)});
    let call = |it: Rollout| it.start("t").prompt(PROMPT).item(reasoning.clone());
    let first = call(Rollout::new()).reply("So.").request(50_000, 0, 0).end();
    let second = |it| call(it).command("a", "ls").request(100_000, 0, 1_000);
    let page = |it| {
        let page = run(&["now", "-"], second(it).output("a", &"x".repeat(7_168)).text()).stdout;
        page.split_whitespace().collect::<Vec<_>>().join(" ")
    };
    let shown = page(first.clone());
    assert!(shown.contains("60% of the 189k") && shown.contains("about 113k"), "{shown}");
    for gone in [
        first.clone().record("compacted", json!({})),
        first.event(json!({"type": "thread_rolled_back", "num_turns": 1})),
    ] {
        assert!(page(gone).contains("54% of the 189k"));
    }
}

#[test]
fn a_miss_names_the_first_cause_that_fits() {
    let using = |model, effort| json!({"model": model, "effort": effort});
    let thinking = json!({"input_tokens": 9_000, "cached_input_tokens": 6_952, "output_tokens": 800, "reasoning_output_tokens": 800});
    let rollout = Rollout::new()
        .start("a")
        .record("turn_context", using("big", "low"))
        .request(9_000, 0, 0)
        .record("turn_context", using("small", "high"))
        .request(9_000, 0, 0)
        .record("turn_context", using("small", "low"))
        .wait(900)
        .request(9_000, 0, 0)
        .wait(600)
        .request(9_000, 1_000, 0)
        .wait(599)
        .request(9_000, 6_951, 0)
        .token_count(usage(54_000, 14_903, 800), thinking)
        .prompt(PROMPT)
        .request(9_020, 0, 0)
        .record("compacted", json!({}))
        .wait(900)
        .request(4_000, 0, 0);
    let requests = lines(&["--by", "request"], rollout.text());
    let causes = json!([
        null,
        "model_changed",
        "effort_changed",
        "idle",
        "unknown",
        null,
        "reasoning_dropped",
        "compaction"
    ]);
    assert_eq!(column(&requests, "/miss_cause"), causes);
    assert_eq!(
        column(&requests, "/missed_tokens"),
        json!([0, 9_000, 9_000, 8_000, 2_049, 0, 9_000, 4_000])
    );
}

#[test]
fn file_stats_account_for_every_byte() {
    let image = format!("data:image/png;base64,{}", "A".repeat(999));
    let rollout = Rollout::new()
        .start("a")
        .record("compacted", json!({"replacement_history": [{"a": [image]}]}))
        .event(json!({"type": "user_message", "message": "data:image", "images": [image]}))
        .end();
    let sizes: Vec<_> = rollout.text().split_inclusive('\n').map(str::len).collect();
    let ran = run(&["--by", "thread"], rollout.text() + "a log line\n" + &rollout.text());
    assert_eq!(
        ran.lines()[0]["file_stats"],
        json!({
            "bytes": rollout.text().len() + 11, "lines": 6, "longest_line_bytes": sizes.iter().max(), "image_bytes": 2 * image.len(),
            "by_record": {"session_meta": sizes[0], "event_msg/task_started": sizes[1], "compacted": sizes[2],
                          "event_msg/user_message": sizes[3], "event_msg/task_complete": sizes[4], "skipped": 11},
        })
    );
    assert_has(&ran.lines()[1]["file_stats"], json!({"bytes": rollout.text().len(), "lines": 5}));
}

#[test]
fn sdk_calls_of_one_thread_are_summed_even_when_others_come_between() {
    let item = command_item("a", "ls", "four");
    let runs = [("a", 100), ("b", 7), ("a", 250)].map(|(thread, total)| {
        exec_run(thread, std::slice::from_ref(&item), usage(total, 0, total))
    });
    assert_has(
        &json!(lines(&["--by", "thread"], jsonl(&runs.concat()))),
        json!([
            {"thread_id": "a", "calls": 2, "usage": {"input_tokens": 250}, "command_output_bytes": 8, "context": null, "file_stats": {"lines": 8}},
            {"thread_id": "b", "calls": 1, "usage": {"input_tokens": 7}, "file_stats": {"lines": 4}},
        ]),
    );
}

#[test]
fn asking_for_requests_where_none_are_recorded_says_so() {
    let ran = run(&["--by", "request"], turn(&[], usage(5, 0, 1)).to_string());
    assert_eq!((ran.status, ran.stdout.as_str()), (0, ""));
    assert!(ran.stderr.contains("no request is recorded"));
}

/// Records in an order that no release would write, with usage that need not fit them.
fn random_thread(random: &mut Random) -> Rollout {
    (0..random.below(150))
        .fold(Rollout::new(), |rollout, _| {
            let (id, text) = (format!("call_{}", random.below(6)), "x".repeat(random.below(3_000)));
            let tokens = |random: &mut Random| random.below(30_000) as u64;
            match random.below(24) {
                0 => rollout.start("turn"),
                1 => rollout.end(),
                2 => rollout.record("compacted", json!({"message": text})),
                3 => rollout
                    .event(json!({"type": "thread_rolled_back", "num_turns": random.below(3)})),
                4 => rollout.item(json!({"type": "web_search_call"})),
                5 => rollout.message("developer", &[&text, "<skill><name>a</name>"]),
                6 => rollout.message("assistant", &[&text]),
                7 | 8 => rollout.prompt(&text),
                9 => rollout.reply(&text),
                10..14 => rollout.command(&id, "ls"),
                14..19 => rollout.output(&id, &text),
                _ => rollout.request(1 + tokens(random), tokens(random), tokens(random) / 100),
            }
        })
        .request(1, 0, 1)
}

fn total<'a>(lines: impl IntoIterator<Item = &'a Value>, pointer: &str) -> i64 {
    lines.into_iter().filter_map(|line| line.pointer(pointer)?.as_i64()).sum()
}

#[test]
fn requests_sum_to_calls_and_calls_and_items_to_threads() {
    let mut random = Random(5);
    for _ in 0..200 {
        let text = random_thread(&mut random).text();
        let view = |kind, top| run_by(&["--by", kind, "--top", top], &text, usize::MAX).lines();
        let [requests, calls, items, threads] =
            ["request", "call", "item", "thread"].map(|kind| view(kind, "1000"));
        for request in &requests {
            assert_eq!(
                total(request["held_tokens"].as_object().unwrap().values(), ""),
                request["usage"]["input_tokens"]
            );
        }
        for (of_request, of_call) in [
            ("/usage/input_tokens", "/usage/input_tokens"),
            ("/usage/output_tokens", "/usage/output_tokens"),
            ("/missed_tokens", "/cache/missed_tokens"),
            ("/held_tokens/command_output", "/context/carried_tokens/command_output"),
            ("/held_tokens/unexplained", "/context/carried_tokens/unexplained"),
        ] {
            for call in &calls {
                let own = requests.iter().filter(|request| request["call"] == call["call"]);
                assert_eq!(total(own, of_request), total([call], of_call));
            }
            assert_eq!(total(&requests, of_request), total(&threads, of_call));
        }
        for field in [
            "/requests",
            "/input_text_bytes",
            "/serialized_item_bytes",
            "/item_counts/command_execution",
        ] {
            assert_eq!(total(&calls, field), total(&threads, field));
        }
        assert_eq!(total(&items, "/bytes"), total(&threads, "/serialized_item_bytes"));
        let commands = items.iter().filter(|item| item["category"] == "command_output");
        assert_eq!(
            total(commands, "/carried_tokens"),
            total(&threads, "/context/carried_tokens/command_output")
        );

        // A short ranking stops its search early, and must still be the head of the full one.
        for (short, full) in
            view("call", "2").iter().zip(&calls).filter(|(call, _)| !call["context"].is_null())
        {
            let costs = |call: &Value| -> Vec<_> {
                call["context"]["top"]
                    .as_array()
                    .unwrap()
                    .iter()
                    .take(2)
                    .map(|top| top["carried_tokens"].clone())
                    .collect()
            };
            assert_eq!(costs(short), costs(full));
        }
    }
}

#[test]
fn a_lost_record_does_not_shift_the_outputs_after_it() {
    let model = Model::new(Usage::AfterTheOutputs).ask().run(&[("a", 1_000)]).run(&[("b", 5_000)]);
    let mut model = model.run(&[("c", 2_000)]).run(&[("d", 900)]).answer();
    let whole = std::mem::take(&mut model.rollout.records);
    let call = whole.iter().position(|record| record["payload"]["call_id"] == "a").unwrap();
    for kept in [
        [&whole[..call], &whole[call + 1..]].concat(),
        whole[call + 1..].to_vec(),
        whole[call + 2..].to_vec(),
    ] {
        model.rollout.records = kept;
        let commands = model.commands();
        assert_eq!(
            json!(commands.as_array().unwrap().last_chunk::<2>()),
            json!([["c", 2_000, 2], ["d", 900, 1]])
        );
    }
}

#[test]
fn undoing_a_call_that_compacted_takes_its_outputs_out() {
    let model = Model::new(Usage::BeforeTheOutputs)
        .ask()
        .answer()
        .ask()
        .compact(700)
        .run(&[("undone", 3_000)])
        .answer();
    let mut model =
        model.write(|rollout| rollout.event(json!({"type": "thread_rolled_back", "num_turns": 1})));
    model.context = BASELINE + 70;
    let held = json!({"baseline": BASELINE, "compaction": 70, "user": PROMPT_TOKENS});
    assert_eq!(model.ask().answer().lines("call")[2]["context"]["held_tokens"], held);
}

#[test]
fn misses_are_unknown_where_cached_tokens_are() {
    let counters = || json!({"input_tokens": 9_000, "output_tokens": 1});
    let text = Rollout::new().start("a").token_count(counters(), counters()).text();
    assert_has(&lines(&[], &text)[0], json!({"cache": null, "context": {"last_tokens": 9_000}}));
    assert_has(&lines(&["--by", "request"], &text)[0], json!({"missed_tokens": null}));
}

#[test]
fn an_image_counts_even_where_a_name_is_expected() {
    let image = "data:image/png;base64,AA";
    let rollout = Rollout::new().record("turn_context", json!({"model": image, "role": image}));
    let thread = &lines(&["--by", "thread"], rollout.text())[0];
    assert_eq!(thread["file_stats"]["image_bytes"], 2 * image.len());
}
