//! `report --html`.

use std::collections::BTreeSet;

use super::page::*;
use crate::support::Scratch;
use serde_json::json;

const ELEMENTS: &str = "!doctype html meta style title h1 h2 section dl dt dd table tbody tr th td small i p code details summary ul li span svg path";

/// The words of a page, and the names of its elements.
fn parse(html: &str) -> (String, BTreeSet<&str>) {
    let (head, rest) = html.split_once("<style>").unwrap();
    let pieces = head.split('<').chain(rest.split_once("</style>").unwrap().1.split('<'));
    let (tags, texts): (Vec<_>, Vec<_>) = pieces.filter_map(|it| it.split_once('>')).unzip();
    let names = tags.iter().map(|tag| tag.trim_start_matches('/').split(' ').next().unwrap());
    let text = texts.join(" ").replace("&quot;", "\"").replace("&lt;", "<").replace("&gt;", ">");
    (text.replace("&amp;", "&"), names.collect())
}

#[test]
fn it_says_all_that_the_text_says() {
    for args in [&["report"][..], &["report", "--group=category,origin"]] {
        let [text, html] =
            [&[][..], &["--html"]].map(|form| priced(&[args, form].concat(), &two_calls().text()));
        let (words, _) = parse(&html);
        for line in text.lines().filter(|line| !line.contains('▄')) {
            let cells = line.split("  ").map(str::trim).filter(|cell| !cell.contains('█'));
            assert_says(&words, &cells.collect::<Vec<_>>());
        }
    }
}

#[test]
fn the_pictures_are_to_scale_and_mark_compactions_and_misses() {
    let html = priced(&["report", "--html"], &two_calls().text());
    // The $0.20 of `ls`, beside the $0.84 of `make`.
    assert_says(&html, &[r#"(lists files)<i style="width:23.8%">"#]);
    // `make` is half of the peak in the second request, and the fourth is the miss.
    assert_says(&html, &[r#"d="M1 12.50h1v50.00h-1""#, r#"class="miss" d="M3.5 "#]);
    assert_lacks(&html, &[r#"class="cut""#]);
    let compacted = two_calls().start("c").record("compacted", json!({"message": "summary"}));
    let html = priced(&["report", "--html"], &compacted.request(3000, 0, 0).text());
    assert_says(&html, &[r#"class="cut" d="M4 "#]);
}

#[test]
fn text_from_a_trace_stays_text_and_nothing_is_fetched() {
    let odd = "</title></td><img>&amp;\"=x\u{202e}";
    let header = json!({"id": odd, "cwd": "/<img>"});
    let rollout = begun(header, "<img>").command("c", &format!("cat '{odd}'")).request(1000, 0, 0);
    let rollout = rollout.output("c", &"x".repeat(36_000)).call("d", "<img>", json!({}));
    let rollout = rollout.request(10_000, 0, 0).output("d", &"x".repeat(36_000));
    let scratch = Scratch::new();
    let name = if cfg!(windows) { "&amp;" } else { odd };
    let file = scratch.write(name, rollout.request(19_000, 0, 0).text());
    for form in ["--top=5", "--group=thread,project,model,origin,path,label.<img>"] {
        let html = report(&["--html", "--label=<img>=<img>", form, &file], "");
        let (words, elements) = parse(&html);
        assert_says(&words, &["</title></td><img>&amp;\"=x"]);
        assert!(elements.is_subset(&ELEMENTS.split(' ').collect()), "{elements:?}");
        assert_lacks(&html, &["\"=x", "<img", "url(", "@import", "href", "src=", "://"]);
        assert_says(&html, &["default-src 'none'", "prefers-color-scheme: dark", "device-width"]);
    }
}

#[test]
fn empty_input_still_makes_a_page() {
    assert_says(&parse(&report(&["--html"], "")).0, &["No calls so far."]);
}

#[test]
fn days_are_drawn_to_scale_and_tasks_open_with_the_figures_of_their_own_reports() {
    let scratch = Scratch::new();
    scratch.write("rollout-1.jsonl", two_calls().text());
    let later = begun(json!({"id": thread_id(2)}), "m").wait(3 * 86_400).request(3500, 0, 0);
    scratch.write("rollout-2.jsonl", later.end().text());
    let html = priced(&["report", "--html", &scratch.path("")], "");
    let bars = [
        r#"d="M0.1 100h.8v-100.00h-.8z"><title>2026-01-01: $1.75<"#,
        r#"d="M3.1 100h.8v-20.00h-.8z"><title>2026-01-04: $0.35<"#,
    ];
    assert_says(&html, &bars);
    let opened: Vec<_> = html.split("<details>").skip(1).collect();
    let [first, second] = [0, 1].map(|task| opened[task].split_once("</details>").unwrap().0);
    let (words, _) = parse(&format!("<style></style>{first}"));
    let call = format!("{}#1 2026-01-01 00:00 $0.90", thread_id(1));
    assert_says(
        &words,
        &[&call, "make $0.84 40% 12.0k 4,000 3", &format!("task={}", thread_id(1))],
    );
    assert_lacks(second, &["make"]);
    assert_says(&parse(&html).0, &["make (builds) $0.84 40% 12.0k"]);
}
