//! Decodes the backslash escapes in strings. Where an escape is longer than necessary, such as
//! `\u0041` for `A`, the extra bytes are added to the scanner's `slack` and left out of sizes.

use super::{Fault, Result, Scanner};

/// Maps the letter after a backslash to the byte that it stands for. Other entries are 0.
pub(super) static MEANINGS: [u8; 256] = {
    let letters = br#""\/bfnrt"#;
    let bytes = b"\"\\/\x08\x0c\n\r\t";
    let mut table = [0; 256];
    let mut at = 0;
    while at < letters.len() {
        table[letters[at] as usize] = bytes[at];
        at += 1;
    }
    table
};

impl Scanner<'_> {
    /// Decodes the escape at the cursor, and notes how much shorter it could have been written.
    #[inline(always)]
    pub(super) fn escape(&mut self) -> Result<char> {
        self.window.advance(1);
        let letter = self.window.ahead(0).ok_or(Fault::Unfinished)?;
        match MEANINGS[usize::from(letter)] {
            0 if letter == b'u' => self.unicode_escape(),
            0 => Err(fault_in_string(letter)),
            byte => {
                self.slack += u64::from(letter == b'/');
                self.window.advance(1);
                Ok(byte.into())
            }
        }
    }

    fn unicode_escape(&mut self) -> Result<char> {
        self.window.advance(1);
        let unit = match self.code_unit(0) {
            Ok(unit) => unit,
            Err(valid_digits) => {
                self.window.advance(valid_digits);
                return Err(self.window.ahead(0).map_or(Fault::Unfinished, fault_in_string));
            }
        };
        self.window.advance(4);
        if let Some(character) = char::from_u32(unit.into()) {
            self.slack += 6 - shortest_spelling(character);
            return Ok(character);
        }
        if self.window.ahead(0) == Some(b'\\')
            && self.window.ahead(1) == Some(b'u')
            && let Ok(low) = self.code_unit(2)
            && let Some(Ok(character)) = char::decode_utf16([unit, low]).next()
        {
            self.window.advance(6);
            self.slack += 12 - shortest_spelling(character);
            return Ok(character);
        }
        // This is half of a surrogate pair. It has no shorter spelling, so `slack` is unchanged.
        Ok(char::REPLACEMENT_CHARACTER)
    }

    /// Returns the value of the four hex digits at `distance` past the cursor. If there are fewer
    /// than four, the error says how many there are.
    #[inline(always)]
    fn code_unit(&mut self, distance: usize) -> std::result::Result<u16, usize> {
        let digit = |byte: u8| char::from(byte).to_digit(16).map(|digit| digit as u16);
        let held = &self.window.block()[distance..distance + 4];
        if let Some(unit) = held.iter().try_fold(0, |unit, &byte| Some(unit << 4 | digit(byte)?)) {
            return Ok(unit);
        }
        (0..4).try_fold(0, |unit, index| {
            Ok(unit << 4 | self.window.ahead(distance + index).and_then(digit).ok_or(index)?)
        })
    }
}

fn shortest_spelling(character: char) -> u64 {
    match character {
        '"' | '\\' | '\n' | '\r' | '\t' | '\u{8}' | '\u{c}' => 2,
        ..' ' => 6,
        _ => character.len_utf8() as u64,
    }
}

/// Returns the fault for a byte that is not allowed at its place in a string. A line end or a zero
/// byte means that the record was cut off, as by a crash.
pub(super) fn fault_in_string(byte: u8) -> Fault {
    if matches!(byte, b'\n' | b'\r' | 0) { Fault::Torn } else { Fault::Malformed }
}
