//! The help, the man page and the reference all name the flags that the parser takes.

use std::collections::BTreeSet;
use std::fs;

use crate::support::*;

const COMMANDS: [&str; 7] = ["", "report", "diff", "now", "snapshot", "run", "hook"];

fn run_command(command: &str, args: &[&str]) -> Ran {
    let name = [command].into_iter().filter(|name| !name.is_empty());
    run(&name.chain(args.iter().copied()).collect::<Vec<_>>(), "")
}

/// Returns the flags in a command's help, each with the name of its value: `--top N`.
fn flags_of(command: &str) -> BTreeSet<String> {
    let help = run_command(command, &["--help"]).stdout;
    let rows = help.lines().filter(|line| line.starts_with("      --"));
    rows.map(|row| row[..30].trim().to_owned()).collect()
}

fn all_flags() -> BTreeSet<String> {
    COMMANDS.into_iter().flat_map(flags_of).collect()
}

fn name(flag: &str) -> &str {
    flag.split(' ').next().unwrap()
}

#[test]
fn a_command_takes_the_flags_that_its_help_lists_and_no_others() {
    for command in COMMANDS {
        let listed = flags_of(command);
        assert!(listed.contains("--top N"), "{command}");
        for flag in all_flags() {
            let ran = run_command(command, &[name(&flag), "--help", "--help"]);
            let is_taken = !ran.stderr.contains("invalid option");
            assert_eq!(is_taken, listed.contains(&flag), "{command} {flag}: {ran:?}");
        }
    }
}

#[test]
fn the_reference_lists_every_flag() {
    let reference = fs::read_to_string(project("docs/reference.md")).unwrap();
    let rows = reference.lines().filter(|line| line.starts_with("| `--"));
    let listed: BTreeSet<_> = rows.map(|row| row.split('`').nth(1).unwrap().to_owned()).collect();
    assert_eq!(listed, all_flags());
}

/// `tests/install/run` gives these to the shells and to a checker of man pages.
#[test]
fn the_man_page_and_the_completions_have_every_command_and_flag() {
    for what in ["man", "bash", "zsh", "fish"] {
        let text = run(&["--generate", what], "").stdout.replace(r"\-", "-").replace("-l ", "--");
        for word in all_flags().iter().map(|flag| name(flag)).chain(COMMANDS) {
            assert!(text.contains(word), "{what} lacks {word}");
        }
        assert!(!text.contains("GENERATED"), "{what}");
    }
}

#[test]
fn the_help_lists_every_key_that_the_parser_names() {
    let help = run(&["help"], "").stdout;
    let keys = help.split("Keys, for").nth(1).unwrap();
    let message = run(&["--group", "nothing"], "").stderr;
    let named = message.split_once(" of ").unwrap().1.split(';').next().unwrap();
    for key in named.replace(" and ", ", ").split(", ") {
        assert!(keys.contains(key), "{key}");
    }
}

#[test]
fn help_is_a_command_and_a_misspelt_command_is_not_taken_for_a_file() {
    assert_eq!(run(&["help"], ""), run(&["--help"], ""));
    assert_eq!(run(&["help", "diff"], ""), run(&["diff", "--help"], ""));
    for (typed, meant) in [("reprot", "report"), ("dif", "diff"), ("snapshots", "snapshot")] {
        let ran = run(&[typed], "");
        assert!(ran.status == 2 && ran.stderr.contains(meant), "{ran:?}");
        assert!(!ran.stderr.contains("os error"), "{ran:?}");
    }
}
