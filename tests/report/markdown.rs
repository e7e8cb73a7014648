//! `--markdown`.

use super::page::*;
use serde_json::json;

/// Returns what is outside the code spans of one line.
fn outside_code(mut line: &str) -> String {
    let mut outside = String::new();
    while let Some(start) = line.find('`') {
        outside += &line[..start];
        let inside = line[start..].trim_start_matches('`');
        let fence = &line[start..line.len() - inside.len()];
        line = inside.split_once(fence).expect(line).1;
        assert!(!line.starts_with('`'), "a span ends early in {inside}");
    }
    outside + line
}

#[test]
fn tables_have_the_figures_of_the_text() {
    let page = priced(&["report", "--markdown"], &two_calls().text());
    let rows = [
        "- Cost: \\$1.75 at your prices",
        "| --- | --: |",
        "| make (builds) | \\$0.84 | 48% | 12.0k | 1 |",
    ];
    assert_says(&page, &rows);
    let days = ["diff", "--markdown", "--old=call=0190#1", "--new=call=0190#2", "-"];
    assert_says(
        &priced(&days, &two_calls().text()),
        &["| **Total** | **18.0k** | **8,000** | **-56%** |"],
    );
}

#[test]
fn text_from_a_trace_stays_text() {
    for odd in [
        "<img>",
        "[a](b)",
        "a|b",
        "`` <img> `",
        "@img",
        "www.img.io",
        ":img:",
        "*img*",
        "&img;",
        "#12",
    ] {
        let header = json!({"id": odd, "cwd": format!("/{odd}"), "git": {"branch": odd}});
        let rollout = begun(header, odd).call("c", odd, json!({})).request(1000, 0, 0);
        let rollout = rollout.output("c", &"x".repeat(36_000)).reply("done").request(10_000, 0, 0);
        let label = format!("--label=k={odd}");
        for args in [
            &["report", "--where=role=main", &label][..],
            &["report", "--group=thread,project,branch,origin"],
            &["diff", "--old=role=main", "--new=role=main", "--group=model,origin", "-"],
        ] {
            let page = checked(ran(&[args, &["--markdown"]].concat(), &rollout.text()));
            let odd = odd.replace('|', "\\|");
            assert_says(&page, &[&odd]);
            for line in page.lines() {
                assert_lacks(&outside_code(line), &[&odd, "img", "a|b"]);
                assert!(!(line.starts_with('|') && line.contains("a|b")), "{line}");
            }
        }
    }
}
