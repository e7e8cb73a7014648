use super::*;
use crate::random::Random;

/// The definition of a run, one byte at a time.
fn naive_run(bytes: &[u8]) -> Run {
    let mut run = Run { written: 0, decoded: 0 };
    loop {
        run.written += match bytes[run.written..] {
            [b'\\', b'"' | b'\\' | b'n' | b'r' | b't', ..] => 2,
            [b'\\', b'u', b'0', b'0', b'1', b'b', ..] => 6,
            [b'\\' | b'"' | ..b' ', ..] => return run,
            _ => 1,
        };
        run.decoded += 1;
    }
}

/// What a run stands for, up to its first `\u` escape.
fn naive_decode(mut bytes: &[u8]) -> Vec<u8> {
    let mut text = Vec::new();
    loop {
        let (byte, len) = match *bytes {
            [b'\\', letter @ (b'"' | b'\\' | b'n' | b'r' | b't'), ..] => {
                (MEANINGS[usize::from(letter)], 2)
            }
            [] | [b'\\' | b'"' | ..b' ', ..] => return text,
            [byte, ..] => (byte, 1),
        };
        text.push(byte);
        bytes = &bytes[len..];
    }
}

#[track_caller]
fn check_at_every_alignment(text: &[u8]) {
    for shift in 0..=128 {
        let padded = [&vec![b'a'; shift], text, &[0], &[b'\\'; STEP_BYTES]].concat();
        let expected = naive_run(&padded);
        for kernel in portable::kernels().chain(native::kernels()) {
            assert_eq!(kernel.run(&padded), expected, "{} after {shift}", text.escape_ascii());
            let mut out = vec![0; padded.len()];
            let Run { written, decoded } = kernel.decode(&padded, &mut out);
            assert_eq!(out[..decoded], naive_decode(&padded));
            assert_eq!(naive_run(&[&padded[..written], &[0]].concat()), Run { written, decoded });
        }
        let head = padded.first_chunk().unwrap();
        assert_eq!(native::first_special(head), portable::first_special(head));
    }
}

#[test]
fn kernels_agree_on_every_byte_plain_and_escaped() {
    for byte in 0..=255 {
        check_at_every_alignment(&[byte, b'x']);
        check_at_every_alignment(&[b'\\', byte, b'x']);
    }
}

#[test]
fn kernels_agree_on_rows_of_backslashes() {
    for count in 0..140 {
        check_at_every_alignment(&[&vec![b'\\'; count][..], b"\"tail"].concat());
    }
}

#[test]
fn kernels_agree_on_random_text() {
    let common =
        ["\\\\", "\\\"", "\\n", "\\t", "\\r", "\\u001b", "u001b", "n", "é", "word ", "\u{7f}"];
    let mut random = Random(1);
    for _ in 0..200 {
        let body: String = (0..random.below(120)).map(|_| random.pick(&common)).collect();
        let end = random.pick(&["\"", "\\u0041", "\\u001", "\\/", "\n", "\\", ""]);
        check_at_every_alignment((body + end).as_bytes());
    }
}
