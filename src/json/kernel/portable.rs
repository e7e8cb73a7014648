//! Makes the masks in safe code, for processors that have no vector kernel. The tests compare the
//! vector kernels with this one.

use super::{Block, Kernel, Lane, Masks};

pub fn kernels() -> impl Iterator<Item = Kernel> {
    [Kernel(|padded, out| super::run(padded, out, masks))].into_iter()
}

#[inline]
pub fn first_special(lane: &Lane) -> Option<usize> {
    lane.iter().position(|byte| matches!(byte, b'"' | b'\\' | ..b' '))
}

#[inline(always)]
fn masks(block: &Block) -> Masks {
    Masks {
        enders: mask(block, |byte| matches!(byte, b'"' | ..b' ')),
        backslashes: mask(block, |byte| byte == b'\\'),
        common_escapes: mask(block, |byte| matches!(byte, b'"' | b'\\' | b'n' | b'r' | b't')),
    }
}

#[inline(always)]
fn mask(block: &Block, test: impl Fn(u8) -> bool) -> u64 {
    /// Multiplying by this gathers the low bits of eight bytes into the highest byte.
    const GATHER: u64 = 0x0102_0408_1020_4080;
    let flags = block.map(|byte| u8::from(test(byte)));
    let groups = flags.as_chunks().0.iter().rev();
    groups.fold(0, |mask, &group| mask << 8 | u64::from_le_bytes(group).wrapping_mul(GATHER) >> 56)
}
