//! A preview is one short line with no control character, and a known token never shows in it.
//! What was redacted once is unchanged when it is read back or redacted again. `shell::effect`
//! takes any bytes.
#![no_main]

#[allow(dead_code, unused_imports)]
#[path = "../../../src/redact/mod.rs"]
mod redact;
#[allow(dead_code, unused_imports)]
#[path = "../../../src/shell/mod.rs"]
mod shell;

use redact::Unredacted;

/// The body of a GitHub token, which has to be hidden wherever it stands.
const SECRET: &str = "Zq7Lm2Xv9Rt4Kp8Wn3Yb6Hd1Fg5Js0Uc7Ae2";

libfuzzer_sys::fuzz_target!(|data: &[u8]| {
    let [choice, width, place, text @ ..] = data else { return };
    let (before, after) = text.split_at(text.len() * usize::from(*place) / 255);
    let planted = [before, b" ghp_", SECRET.as_bytes(), b" ", after].concat();
    // The fuzzer learns strings that are compared, and may write a piece of this one itself.
    let piece = &SECRET[12..24];
    let is_own =
        text.windows(4).any(|window| SECRET.as_bytes().windows(4).any(|own| own == window));
    for (text, max_chars) in [(text, usize::from(*width)), (&planted, usize::MAX)] {
        let subject = match choice / 2 % 3 {
            0 => Unredacted::Script(text.into()),
            1 => Unredacted::Prose(text.into()),
            _ => Unredacted::Argv(text.split(|&byte| byte == 0).map(Vec::from).collect()),
        };
        shell::effect(text, choice % 2 == 1);
        let preview = redact::preview(&subject, choice % 2 == 1, max_chars);
        assert!(preview.as_str().chars().count() <= max_chars);
        let stored = match subject {
            Unredacted::Prose(_) => Unredacted::Prose(preview.as_bytes().into()),
            _ => Unredacted::Script(preview.as_bytes().into()),
        };
        assert_eq!(redact::preview(&stored, false, usize::MAX), preview);
        for shown in [preview, redact::name(text), redact::path(text)] {
            assert_eq!(redact::label(shown.as_str().as_bytes()), shown);
            assert!(!shown.as_str().contains(char::is_control));
            assert!(is_own || !shown.as_str().contains(piece), "{shown:?}");
        }
    }
});
