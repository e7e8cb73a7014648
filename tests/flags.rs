//! The help, the manual, the man page and the completions name the flags that the binary takes,
//! and no others.

use std::collections::BTreeSet;
use std::fs;

use crate::support::{project, run};

const COMMANDS: [&str; 4] = ["filter", "report", "snapshot", "run"];

type Words = BTreeSet<String>;

fn read(path: &str) -> String {
    fs::read_to_string(project(path)).unwrap()
}

fn help() -> String {
    run(&["--help"], "").stdout
}

fn man_page() -> String {
    read("docs/ctxtrace.1").replace(r"\-", "-")
}

fn completion(shell: &str) -> String {
    read(&format!("docs/completions/ctxtrace.{shell}"))
}

fn words(text: &str) -> impl Iterator<Item = &str> {
    text.split(|c: char| !c.is_ascii_alphanumeric() && c != '-').filter(|word| !word.is_empty())
}

/// The long flags in some text, without their dashes.
fn flags_in(text: &str) -> Words {
    let names = words(text).filter_map(|word| word.strip_prefix("--"));
    names.filter(|name| name.starts_with(char::is_alphabetic)).map(String::from).collect()
}

#[track_caller]
fn between<'a>(text: &'a str, start: &str, end: &str) -> &'a str {
    let (_, rest) = text.split_once(start).unwrap_or_else(|| panic!("no {start:?} in {text}"));
    rest.split_once(end).map_or(rest, |(inside, _)| inside)
}

/// Offers the binary every word of its parser's source, so that an undocumented flag is found too.
fn taken_by(command: &str) -> Words {
    let source = read("src/cli/args.rs");
    let mut candidates: Words = words(&source).map(String::from).collect();
    candidates.retain(|name| {
        let args = [command, &format!("--{name}")];
        let args = args.strip_prefix(&["filter"]).unwrap_or(&args);
        name.starts_with(char::is_alphabetic) && !run(args, "").stderr.contains("invalid option")
    });
    candidates
}

fn all_flags() -> Words {
    COMMANDS.into_iter().flat_map(taken_by).collect()
}

#[track_caller]
fn assert_each_command_has(listed_for: impl Fn(&str) -> Words) {
    for command in COMMANDS {
        assert_eq!(listed_for(command), taken_by(command), "the flags of {command}");
    }
}

#[test]
fn the_help_lists_every_flag() {
    let help = help();
    let rows = help.lines().map(str::trim_start).filter(|line| line.starts_with('-'));
    let listed: Words = rows.flat_map(|row| flags_in(between(row, "", "  "))).collect();
    assert_eq!(listed, all_flags());
}

#[test]
fn the_manual_lists_every_flag() {
    let manual = read("docs/manual.md");
    let rows = manual.lines().filter(|line| line.starts_with("| `-"));
    let listed: Words = rows.flat_map(|row| flags_in(between(row, "| ", " |"))).collect();
    // The option table may leave out the two flags that every program has.
    let universal = flags_in("--help --version");
    assert_eq!(&listed | &universal, all_flags());
}

#[test]
fn the_man_page_lists_the_flags_of_each_command() {
    let page = man_page();
    assert_each_command_has(|command| {
        let entries = between(&page, ".SH OPTIONS\n.TP\n", ".SH").split(".TP\n");
        entries
            .filter(|entry| words(between(entry, "For:", "\n")).any(|word| word == command))
            .flat_map(|entry| flags_in(between(entry, "", "\n")))
            .collect()
    });
}

#[test]
fn bash_and_zsh_complete_the_flags_of_each_command() {
    for script in ["bash", "zsh"].map(completion) {
        assert_eq!(flags_in(&script), all_flags());
        assert_each_command_has(|command| {
            let arm = format!(" {}) flags=", command.replace("filter", "*"));
            &flags_in(between(&script, &arm, "\n")) | &flags_in("--help --version")
        });
    }
}

#[test]
fn zsh_describes_every_flag() {
    let script = completion("zsh");
    let described = flags_in(between(&script, "specs=(", "\n)"));
    assert_eq!(&described | &flags_in(between(&script, "\n_arguments", "\n\n")), all_flags());
}

#[test]
fn fish_completes_the_flags_of_each_command() {
    let script = completion("fish");
    assert_each_command_has(|command| {
        let rules = script.lines().filter(|line| line.starts_with("complete "));
        rules
            .filter(|rule| rule.contains(" -l "))
            .filter(|rule| words(between(rule, "__ctxtrace_in", "'")).any(|word| word == command))
            .map(|rule| between(rule, " -l ", " ").to_owned())
            .collect()
    });
}

#[test]
fn all_name_the_same_views() {
    let views = |list: &str| -> Words {
        words(list).filter(|word| !["or", "default"].contains(word)).map(String::from).collect()
    };
    let taken = views(between(&run(&["--by", "nothing"], "").stderr, "takes", ";"));
    for view in &taken {
        assert_eq!(run(&["--by", view], "").status, 0);
    }
    for list in [
        between(&help(), "One line per", "\n"),
        between(&man_page(), "stands for:", "\n"),
        between(&completion("bash"), "--by) _ctxtrace_offer -W '", "'"),
        between(&completion("zsh"), ":kind:(", ")"),
        between(&completion("fish"), "-l by -xa '", "'"),
    ] {
        assert_eq!(views(list), taken);
    }
}
