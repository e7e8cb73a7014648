//! The help, the man page and the shells' completions, all made from the table of flags.

use super::flags::{COMMANDS, CommandInfo, FLAGS, Flag};
use super::options::{Command, Generated, LineKind};
use super::values;
use crate::model::Key;

const EXIT_STATUS: &str =
    "Exit status: 0 done; 1 a --max or --strict failure; 2 a usage or I/O error, or an
input with nothing recognised in it. run exits as its command did.";
const KEYS: &str = "Keys, for --group and --where:
  When         day, week, month, and for --where only, window (the time at which it resets)
  Who          project, repository, branch, task, thread, call, role, input, label.KEY
  With what    model, effort, service_tier
  On what      category, origin, path (these three are estimates)";
/// The line of a template that ends with this word is replaced by the next generated part.
const PLACEHOLDER: &str = " GENERATED";

/// Returns the `--help` text of a command. The filter's help also lists all the other commands.
pub fn of_command(info: &CommandInfo) -> String {
    let mut lines = Vec::new();
    if info.command == Command::Filter {
        lines.push("ctxtrace: what filled a Codex context, and what it cost\n\nUsage:".into());
        lines.extend(COMMANDS.iter().map(|it| format!("  {:46} {}", it.usage(), it.summary)));
        lines.push(format!("  {:46} the help of one command", "ctxtrace help [COMMAND]"));
    } else {
        lines.push(format!("{}: {}\n\nUsage: {}", info.invocation(), info.summary, info.usage()));
    }
    lines.push(format!("\n{}\n\nOptions:", info.about));
    for flag in info.flags() {
        lines.push(format!("      {:23} {}", format!("--{} {}", flag.name, flag.value), flag.help));
    }
    lines.push(format!(
        "  {:27} Print this help\n  {:27} Print the version",
        "-h, --help", "-V, --version"
    ));
    if info.flags().any(|flag| flag.name == "group") {
        lines.push(format!("\n{KEYS}"));
    }
    format!("{}\n\n{EXIT_STATUS}\n", lines.join("\n"))
}

pub fn generate(what: Generated) -> String {
    let (template, parts) = match what {
        Generated::Man => (include_str!("templates/ctxtrace.1"), man_page()),
        Generated::Bash => (include_str!("templates/ctxtrace.bash"), bash()),
        Generated::Zsh => (include_str!("templates/ctxtrace.zsh"), zsh()),
        Generated::Fish => (include_str!("templates/ctxtrace.fish"), fish()),
    };
    let mut parts = parts.into_iter();
    let fill = |line: &str| {
        if line.ends_with(PLACEHOLDER) {
            parts.next().unwrap_or_default()
        } else {
            format!("{line}\n")
        }
    };
    template.lines().map(fill).collect()
}

fn man_page() -> Vec<String> {
    let roff = |text: &str| text.replace('-', r"\-");
    let command = |it: &CommandInfo| format!(".TP\n.B {}\n{}\n", roff(&it.usage()), it.summary);
    let option = |flag: &Flag| {
        let heading =
            format!(r"\fB\-\-{}\fR \fI{}\fR", roff(flag.name), flag.value).replace(r" \fI\fR", "");
        format!(
            ".TP\n{heading}\n{}.\n.br\nFor: {}.\n",
            roff(flag.help),
            commands_of(flag).join(", ")
        )
    };
    vec![
        COMMANDS.iter().map(command).collect(),
        FLAGS.iter().map(option).collect(),
        format!("{KEYS}\n"),
    ]
}

fn bash() -> Vec<String> {
    let arm = |it: &CommandInfo| {
        format!("    {}) flags='{}' ;;\n", name_of(it).replace("filter", "*"), flags_of(it))
    };
    let arms: String = COMMANDS.iter().rev().map(arm).collect();
    let value = |flag: &Flag| {
        let offer = offer_for(
            flag,
            ["_ctxtrace_offer -W '{}' ", "_ctxtrace_offer -d ", "_ctxtrace_offer -f ", ""],
        );
        format!("    --{}) {offer};;\n", flag.name)
    };
    let values = FLAGS.iter().filter(|flag| !flag.value.is_empty()).map(value).collect();
    vec![
        format!("  local commands='{}'\n  case $command in\n{arms}  esac\n", subcommands()),
        values,
    ]
}

fn zsh() -> Vec<String> {
    let spec = |flag: &Flag| {
        let Flag { name, value, .. } = flag;
        let repeats = if flag.help.ends_with("repeatable") { "*" } else { "" };
        let hint = hint_of(flag);
        let offer = offer_for(flag, ["({})", "_files -/", "_files", " "]);
        let rest = if value.is_empty() {
            format!("[{hint}]")
        } else {
            format!("=[{hint}]:{value}:{offer}")
        };
        format!("  --{name} '{repeats}--{name}{rest}'\n")
    };
    let specs: String = FLAGS.iter().map(spec).collect();
    let taken: String =
        COMMANDS.iter().map(|it| format!("  {} '{}'\n", name_of(it), flags_of(it))).collect();
    vec![format!(
        "local -a subcommands=({})\nlocal -A specs=(\n{specs})\nlocal -A taken=(\n{taken})\n",
        subcommands()
    )]
}

fn fish() -> Vec<String> {
    let mut text = format!("set -g __ctxtrace_commands {}\n", subcommands());
    for CommandInfo { name, summary, .. } in &COMMANDS[1..] {
        text +=
            &format!("complete -c ctxtrace -n __ctxtrace_at_start -a {name} -d \"{summary}\"\n");
    }
    for flag in FLAGS {
        let other = if flag.value.is_empty() { "" } else { " -x" };
        let takes =
            offer_for(flag, [" -xa '{}'", " -xa '(__fish_complete_directories)'", " -rF", other]);
        let commands = commands_of(flag).join(" ");
        text += &format!(
            "complete -c ctxtrace -n '__ctxtrace_in {commands}' -l {}{takes} -d '{}'\n",
            flag.name,
            hint_of(flag)
        );
    }
    vec![text]
}

/// Returns the shell code that completes a flag's value. The caller gives its shell's code for four
/// cases: a list of words (which replaces `{}`), a folder, a file, and anything else.
fn offer_for(flag: &Flag, [words, folder, file, other]: [&str; 4]) -> String {
    let choices = match flag.value {
        "KIND" => values::names_of::<LineKind>(),
        "WHAT" => values::names_of::<Generated>(),
        "KEYS" => Key::names(Key::can_group),
        "DIR" => return folder.into(),
        "FILE" => return file.into(),
        _ => return other.into(),
    };
    words.replace("{}", &choices.join(" "))
}

/// Returns the first clause of a flag's help, which is short enough for a completion menu.
fn hint_of(flag: &Flag) -> &str {
    flag.help.split([';', ':', '(']).next().unwrap_or_default().trim()
}

fn name_of(info: &CommandInfo) -> &str {
    if info.name.is_empty() { "filter" } else { info.name }
}

fn subcommands() -> String {
    COMMANDS[1..].iter().map(name_of).collect::<Vec<_>>().join(" ")
}

fn commands_of(flag: &Flag) -> Vec<&'static str> {
    COMMANDS.iter().filter(|info| flag.commands.contains(&info.command)).map(name_of).collect()
}

fn flags_of(info: &CommandInfo) -> String {
    info.flags().map(|flag| format!("--{}", flag.name)).collect::<Vec<_>>().join(" ")
}
