//! The law of groups: every token is in exactly one, whatever the keys and the inputs are.

use std::collections::BTreeMap;

use crate::support::build::*;
use crate::support::random::Random;
use crate::support::sums::*;
use crate::support::*;
use serde_json::{Value, json};

const LONG: u64 = 30_000;
const COMMANDS: [&str; 5] =
    ["cat a.py", "sed -n 1,9p b.py", "rg pear", "git diff; ls", "cd src && cat a.py"];

/// The model `unlisted` has no price, and `cheap` has the same in every tier and at any length.
fn prices() -> String {
    let with_long = |factor: f64| {
        let mut entry = rates(7.0 * factor, 0.7 * factor, 31.0 * factor);
        entry["long"] = rates(14.0 * factor, 1.4 * factor, 62.0 * factor);
        entry["long"]["over"] = LONG.into();
        entry
    };
    let mut dear = with_long(1.0);
    dear["tiers"] = json!({"priority": with_long(3.0)});
    json!({"dear": dear, "cheap": rates(0.7, 0.07, 3.1)}).to_string()
}

fn cost(keys: &Value, [input, cached, output]: [u64; 3]) -> Option<f64> {
    let tier = if keys["service_tier"] == "priority" { 3.0 } else { 1.0 };
    let factor = match keys["model"].as_str()? {
        "dear" => tier * if input > LONG { 2.0 } else { 1.0 },
        "cheap" => 0.1,
        _ => return None,
    };
    Some(
        factor * ((input - cached) as f64 * 7.0 + cached as f64 * 0.7 + output as f64 * 31.0) / 1e6,
    )
}

/// What one request was billed: its value for each key, its time as `at`, and its figures.
fn billed(keys: &Value, at: Option<&str>, tokens: [u64; 3]) -> Value {
    let (mut entry, cost) = (keys.clone(), cost(keys, tokens));
    let [input, cached, output] = tokens;
    let figures = json!({
        "at": at, "day": at.map(|at| &at[..10]), "month": at.map(|at| &at[..7]),
        "input_tokens": input, "cached_input_tokens": cached, "output_tokens": output,
        "cost_usd": cost, "unpriced_tokens": cost.map_or(input + output, |_| 0),
    });
    entry.as_object_mut().unwrap().extend(figures.as_object().unwrap().clone());
    entry
}

/// How ctxtrace gets to see a thread.
#[derive(Clone, Copy, PartialEq)]
enum Form {
    Rollout,
    StoredLines,
    ExecWithSessions,
}

/// Where a release writes a request's usage.
#[derive(Clone, Copy, PartialEq)]
enum Order {
    BeforeItems,
    BeforeOutputs,
    AfterOutputs,
    InRecords,
}

/// Writes a thread at random, and keeps its bill.
struct Author<'a> {
    random: &'a mut Random,
    form: Form,
    order: Order,
    rollout: Rollout,
    keys: Value,
    call_began: String,
    context: u64,
    /// The running total after each request, with the size of the context then.
    totals: Vec<([u64; 3], u64)>,
    bill: Vec<Value>,
    exec: Vec<Value>,
}

impl Author<'_> {
    fn write(&mut self, record: impl FnOnce(Rollout) -> Rollout) {
        self.rollout = record(std::mem::take(&mut self.rollout));
    }

    fn one_in(&mut self, odds: usize) -> bool {
        self.random.below(odds) == 0
    }

    /// Some text that joins the context.
    fn text(&mut self) -> String {
        let most = self.random.pick(&[5, 300, 4_000]);
        let words = self.random.below(most);
        self.context += words as u64 + 10;
        "row ".repeat(words)
    }

    fn call(&mut self, number: usize) {
        if self.one_in(3) {
            let tier = self.random.pick(&[None, Some("priority"), Some("flex")]);
            self.keys["service_tier"] = json!(tier);
            self.write(|it| it.tier(tier));
        }
        if number == 0 || self.one_in(3) {
            self.keys["model"] = self.random.pick(&["dear", "dear", "cheap", "unlisted"]).into();
            self.keys["effort"] = self.random.pick(&["low", "high"]).into();
        }
        if self.totals.len() > 2 && self.one_in(6) {
            self.totals.truncate(2 + self.random.below(self.totals.len() - 2));
            self.context = self.totals.last().unwrap().1;
        }
        let settings = json!({"model": self.keys["model"], "effort": self.keys["effort"]});
        let prompt = format!("Go. {}", self.text());
        self.call_began = self.rollout.now();
        self.write(|it| it.start(&format!("t{number}")).record("turn_context", settings));
        self.write(|it| it.prompt(&prompt));
        (0..=self.random.below(6)).for_each(|_| self.response());
        self.write(Rollout::end);
        let [input, cached, output] = self.totals.last().unwrap().0;
        let thread = self.keys["thread"].as_str().unwrap();
        self.exec.extend(exec_run(thread, &[], usage(input, cached, output)));
        if self.one_in(5) {
            let turns = 1 + self.random.below(3);
            self.write(|it| it.event(json!({"type": "thread_rolled_back", "num_turns": turns})));
        }
    }

    fn response(&mut self) {
        if self.one_in(6) {
            let seconds = self.random.below(60_000) as u64;
            self.write(|it| it.wait(seconds));
        }
        if self.form != Form::StoredLines && self.one_in(8) {
            let model = self.random.pick(&["dear", "cheap", "unlisted"]);
            self.keys["model"] = model.into();
            let settings = json!({"model": model, "effort": self.keys["effort"]});
            self.write(|it| it.record("turn_context", settings));
        }
        if self.one_in(10) {
            self.context = 1 + self.random.below(50_000) as u64;
        }
        let input = self.context + self.random.below(20) as u64;
        let cached = self.random.pick(&[0, input / 2, input - input / 50, input]);
        let tokens = [input, cached, self.random.below(900) as u64];
        self.context = input + tokens[2];

        self.usage_if(&[Order::BeforeItems], tokens);
        let outputs: Vec<_> = (0..self.random.below(4)).filter_map(|_| self.item()).collect();
        self.usage_if(&[Order::BeforeOutputs, Order::InRecords], tokens);
        for output in outputs {
            self.write(|it| it.item(output));
        }
        self.usage_if(&[Order::AfterOutputs], tokens);
        if self.one_in(10) {
            self.context = 4_000;
            let kept =
                Rollout::default().message("user", &["# AGENTS.md instructions", &self.text()]);
            let history = [&kept.records[0]["payload"]];
            let payload = json!({"message": "So far.", "replacement_history": history});
            self.write(|it| it.record("compacted", payload));
        }
    }

    /// Writes one of the model's items, and gives the output that answers it, if any does.
    fn item(&mut self) -> Option<Value> {
        let id = format!("c{}", self.rollout.records.len());
        let [first, second] = [(); 2].map(|()| self.random.pick(&COMMANDS));
        let custom = |name: &str, input: String| json!({"type": "custom_tool_call", "name": name, "call_id": id, "input": input});
        let answer =
            |kind: &str, output: Value| json!({"type": kind, "call_id": id, "output": output});
        let (item, output) = match self.random.below(7) {
            0 => (json!({"type": "reasoning", "encrypted_content": "x".repeat(200)}), None),
            1 => (json!({"type": "web_search_call", "action": {"query": "pears"}}), None),
            2 => {
                self.write(|it| it.reply("Done."));
                return None;
            }
            3 => {
                let patch = "*** Begin Patch\n*** Update File: a.py\n@@\n-a\n+b\n*** End Patch";
                let output = answer("custom_tool_call_output", "Success.".into());
                (custom("apply_patch", patch.into()), Some(output))
            }
            4 => {
                let step =
                    |command| format!("text(await tools.exec_command({{cmd: {command:?}}}));");
                let printed = ["Script completed\nOutput:\n".into(), self.text(), self.text()];
                let parts = printed.map(|text| json!({"type": "input_text", "text": text}));
                let output = answer("custom_tool_call_output", parts.into());
                (custom("exec", step(first) + &step(second)), Some(output))
            }
            kind => {
                self.write(|it| it.command(&id, first));
                let is_answered = kind == 5 || !self.one_in(4);
                return is_answered.then(|| answer("function_call_output", self.text().into()));
            }
        };
        self.write(|it| it.item(item));
        output
    }

    fn usage_if(&mut self, orders: &[Order], tokens: [u64; 3]) {
        if !orders.contains(&self.order) {
            return;
        }
        let is_whole = self.form == Form::StoredLines;
        let at = if is_whole { self.call_began.clone() } else { self.rollout.now() };
        self.bill.push(billed(&self.keys, Some(&at), tokens));
        let before = self.totals.last().map_or([0; 3], |it| it.0);
        let total = [0, 1, 2].map(|counter| before[counter] + tokens[counter]);
        self.totals.push((total, self.context));
        let mut last = usage(tokens[0], tokens[1], tokens[2]);
        last["reasoning_output_tokens"] = self.random.pick(&[0, tokens[2] / 3, tokens[2]]).into();
        if self.order == Order::InRecords {
            let record = json!({"response_id": format!("r{}", self.bill.len()), "usage": last});
            self.write(|it| it.record("token_usage_record", record));
        }
        self.write(|it| it.token_count(usage(total[0], total[1], total[2]), last));
    }
}

/// Some inputs of every form, with the arguments that name them and what they were billed.
struct World {
    _folder: Scratch,
    args: Vec<String>,
    bill: Vec<Value>,
}

impl World {
    fn new(random: &mut Random) -> World {
        let folder = Scratch::new();
        let prices = folder.write("prices.json", prices());
        folder.write("sessions/empty", "");
        let mut args = ["--prices", &prices, "--sessions", &folder.path("sessions")]
            .map(String::from)
            .to_vec();
        let (mut bill, mut parent) = (Vec::new(), None::<(String, String)>);
        for number in 0..6 {
            let (thread, project) = (uuid(number), random.pick(&["/srv/shop", "/srv/farm"]));
            let mut header = json!({"id": thread, "cwd": project});
            let mut keys =
                json!({"thread": thread, "task": thread, "role": "main", "project": project});
            let form = random.pick(&[Form::Rollout, Form::StoredLines, Form::ExecWithSessions]);
            if let Some((parent, task)) = parent.take().filter(|_| form != Form::ExecWithSessions) {
                header["source"] =
                    json!({"subagent": {"thread_spawn": {"parent_thread_id": parent}}});
                (keys["task"], keys["role"]) = (task.into(), "subagent".into());
            }
            if form != Form::ExecWithSessions && random.below(2) == 0 {
                parent = Some((thread.clone(), keys["task"].as_str().unwrap().into()));
            }
            if form == Form::StoredLines {
                keys["label.step"] = "kept".into();
            }
            let orders =
                [Order::BeforeItems, Order::BeforeOutputs, Order::AfterOutputs, Order::InRecords];
            let (order, rollout) = (random.pick(&orders), Rollout::default().header(header));
            let (call_began, totals, own_bill, exec) = Default::default();
            let mut author = Author {
                random,
                form,
                order,
                rollout,
                keys,
                call_began,
                context: 3_000,
                totals,
                bill: own_bill,
                exec,
            };
            (0..=author.random.below(6)).for_each(|number| author.call(number));
            let text = author.rollout.text();
            let input = match form {
                Form::Rollout => text,
                Form::StoredLines => {
                    run_by(&["--prices", &prices, "--label", "step=kept"], text, usize::MAX).stdout
                }
                Form::ExecWithSessions => {
                    folder.write(&format!("sessions/{}", file_name(&thread)), text);
                    jsonl(&author.exec)
                }
            };
            bill.append(&mut author.bill);
            // A child may well be read before its parent.
            args.insert(4 + random.below(args.len() - 3), folder.write(&thread, input));
        }
        let turn = turn(&[command_item("0", "ls", "a")], usage(900, 100, 9));
        args.push(folder.write("turn.json", turn.to_string()));
        bill.push(billed(&json!({"role": "main"}), None, [900, 100, 9]));
        World { _folder: folder, args, bill }
    }

    fn run(&self, flags: &[&str]) -> Ran {
        let args = flags.iter().copied().chain(self.args.iter().map(String::as_str));
        let ran = run_in_zone("UTC0", &args.collect::<Vec<_>>(), "");
        assert_eq!(ran.status, 0, "{}", ran.stderr);
        ran
    }

    /// With the item keys summed away, the groups must be those of the `selected` requests.
    #[track_caller]
    fn check(&self, keys: &[&str], flags: &[&str], selected: impl Fn(&Value) -> bool, seed: u64) {
        let is_of_items = |key: &&str| ["category", "origin", "path"].contains(key);
        let values = |of: &Value| {
            keys.iter().filter(|key| !is_of_items(key)).map(|key| of[key].to_string()).collect()
        };
        let groups = self.run(&[&["--group", &keys.join(",")], flags].concat()).lines();
        let costs: Vec<_> =
            groups.iter().map(|it| it["cost_usd"].as_f64().unwrap_or(0.0)).collect();
        assert!(costs.is_sorted_by(|a, b| a >= b), "seed {seed}: {costs:?}");

        let mut sides: BTreeMap<Vec<String>, [Vec<Value>; 2]> = BTreeMap::new();
        // A call counts where it began, which may be in a group that none of its requests is in.
        for group in groups.into_iter().filter(|group| group["requests"] != 0) {
            sides.entry(values(&group["group"])).or_default()[0].push(group);
        }
        for request in self.bill.iter().filter(|request| selected(request)) {
            sides.entry(values(request)).or_default()[1].push(request.clone());
        }
        let mut fields = vec!["input_tokens", "output_tokens", "cost_usd", "unpriced_tokens"];
        fields.extend((!keys.iter().any(is_of_items)).then_some("cached_input_tokens"));
        for (values, [found, billed]) in &sides {
            for field in &fields {
                let (found, billed) = (sum(found, field), sum(billed, field));
                assert!(
                    found == billed || found.zip(billed).is_some_and(|(a, b)| (a - b).abs() < 1e-7),
                    "seed {seed}, {keys:?} {flags:?}: {field} of {values:?} is {found:?}, not {billed:?}"
                );
            }
        }
    }
}

const KEYS: [&str; 13] = [
    "day",
    "month",
    "model",
    "effort",
    "service_tier",
    "project",
    "role",
    "thread",
    "task",
    "label.step",
    "category",
    "origin",
    "path",
];

#[test]
fn every_combination_of_keys_gives_the_bill() {
    let keys = ["day", "model", "task", "category", "path"];
    for seed in 0..2 {
        let world = World::new(&mut Random(seed));
        for chosen in 1..1 << keys.len() {
            let places = (0..keys.len()).filter(|place| chosen >> place & 1 == 1);
            world.check(&places.map(|place| keys[place]).collect::<Vec<_>>(), &[], |_| true, seed);
        }
    }
}

#[test]
fn any_inputs_give_the_bill_by_all_keys_at_once() {
    for seed in 100..140 {
        let world = World::new(&mut Random(seed));
        world.check(&KEYS, &[], |_| true, seed);
        world.check(&KEYS[..10], &[], |_| true, seed);
    }
}

#[test]
fn a_selection_gives_the_bill_of_its_requests() {
    for seed in 200..230 {
        let random = &mut Random(seed);
        let world = World::new(random);
        let mut any = || &world.bill[random.below(world.bill.len() - 1)];
        let mut bounds = [(); 2].map(|()| any()["at"].as_str().unwrap());
        bounds.sort();
        let [since, until] = bounds;
        let is_inside = |it: &Value| it["at"].as_str().is_some_and(|at| since <= at && at < until);
        // A selection by task cannot know of a parent that is read after its child.
        let keys: Vec<_> = KEYS[..10].iter().filter(|&&key| key != "task").collect();
        let (like, key) = (any(), *keys[seed as usize % keys.len()]);
        let condition = format!("{key}={}", like[key].as_str().unwrap_or("null"));
        for keys in [["day", "model"], ["thread", "origin"]] {
            world.check(&keys, &["--since", since, "--until", until], is_inside, seed);
            world.check(&keys, &["--where", &condition], |it| it[key] == like[key], seed);
        }
    }
}

#[test]
fn the_number_of_jobs_changes_no_sum() {
    for seed in 300..305 {
        let world = World::new(&mut Random(seed));
        for [flag, value] in [["--group", "task,day,origin,path"], ["--by", "saving"]] {
            let [one, several] = ["1", "5"].map(|jobs| world.run(&[flag, value, "--jobs", jobs]));
            assert_eq!(one, several, "seed {seed}");
        }
    }
}

#[test]
fn the_law_holds_past_the_bound_of_groups() {
    let line = |thread: u64, input: u64| {
        json!({"v": 1, "kind": "call", "source": "sdk", "labels": {"ticket": format!("t{thread}")},
               "usage": usage(input, 0, 1), "cost_usd": input as f64 / 1e6})
    };
    // The first ticket is cheap at first, and comes back when it has been summed with others.
    let calls = (1..=40_000).map(|thread| line(thread, thread)).chain([line(1, 1_000_000)]);
    let groups = summed(&["--group", "label.ticket"], jsonl(&calls.collect::<Vec<_>>()));
    let input = 40_000.0 * 40_001.0 / 2.0 + 1e6;
    assert!(groups.len() <= 32_769);
    assert_eq!(sum(&groups, "input_tokens"), Some(input));
    assert_eq!(sum(&groups, "output_tokens"), Some(40_001.0));
    assert_near(&sum(&groups, "cost_usd").into(), input / 1e6, 1e-6);
    assert_has(&groups[1], json!({"group": {"label.ticket": "t40000"}, "input_tokens": 40_000}));
    assert_eq!(groups.last().unwrap()["group"], json!({"label.ticket": "(other)"}));
}

#[test]
fn the_law_holds_past_the_bound_of_items_in_a_context() {
    let mut rollout = Rollout::new().start("t").model("gpt-6.3-astra").prompt("go");
    for step in 0..5_000 {
        let id = step.to_string();
        rollout = rollout.command(&id, &format!("cat {id}.py"));
        rollout = rollout.request(1_000 + 30 * step, 0, 10).output(&id, &"x".repeat(40));
    }
    let groups = summed(&["--group", "origin,path"], rollout.text());
    let input = 5_000.0 * 1_000.0 + 30.0 * 4_999.0 * 5_000.0 / 2.0;
    assert_eq!(sum(&groups, "input_tokens"), Some(input));
    assert_eq!(sum(&groups, "output_tokens"), Some(50_000.0));
    assert_near(&sum(&groups, "cost_usd").into(), (input * 8.0 + 50_000.0 * 40.0) / 1e6, 1e-6);
}
