//! `report --html`.

use std::collections::BTreeSet;

use super::page::*;
use crate::support::Scratch;
use serde_json::json;

const ELEMENTS: &str = "!doctype html meta style title h1 h2 section dl dt dd table tr th td small i p b div ul li span svg path";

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
    // The commands' $1.04 and `make`'s $0.84, in ten-thousandths of $1.75.
    assert_says(&html, &[r#"class="command_output" style="flex-grow:5942.9""#, "flex-grow:4800.0"]);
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
