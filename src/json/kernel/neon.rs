//! Makes the masks with NEON, which every 64-bit Arm processor has.
#![allow(unsafe_code)]

use std::arch::aarch64::*;

use super::{Block, Kernel, Lane, Masks, Run};

/// The bit that stands for each byte of a vector in a mask, within that byte's group of eight.
const BITS: Lane = [1, 2, 4, 8, 16, 32, 64, 128, 1, 2, 4, 8, 16, 32, 64, 128];

pub fn kernels() -> impl Iterator<Item = Kernel> {
    // SAFETY: this module is built only for targets that have NEON.
    [Kernel(|padded, out| unsafe { run(padded, out) })].into_iter()
}

#[inline(always)]
pub fn first_special(lane: &Lane) -> Option<usize> {
    // SAFETY: this module is built only for targets that have NEON.
    let nibbles = unsafe { special_nibbles(lane) };
    (nibbles != 0).then(|| nibbles.trailing_zeros() as usize / 4)
}

/// Returns four set bits for each quote, backslash or control byte in `lane`. NEON has no
/// instruction that gathers one bit from each byte, but a narrowing shift gathers four.
#[inline]
#[target_feature(enable = "neon")]
fn special_nibbles(lane: &Lane) -> u64 {
    let special = vorrq_u8(enders(load(lane)), equal(load(lane), b'\\'));
    vget_lane_u64::<0>(vreinterpret_u64_u8(vshrn_n_u16::<4>(vreinterpretq_u16_u8(special))))
}

#[target_feature(enable = "neon")]
fn run(padded: &[u8], out: Option<&mut [u8]>) -> Run {
    let either = |v, first, second| vorrq_u8(equal(v, first), equal(v, second));
    super::run(padded, out, |block| {
        let backslashes = mask(block, |v| equal(v, b'\\'));
        let others = mask(block, |v| vorrq_u8(either(v, b'"', b'n'), either(v, b'r', b't')));
        Masks {
            enders: mask(block, |v| enders(v)),
            backslashes,
            common_escapes: backslashes | others,
        }
    })
}

/// Returns a mask with one bit for each byte of `block` that passes `test`. Each such byte is given
/// its value from [`BITS`], and three rounds of pairwise addition sum each group of eight.
#[inline]
#[target_feature(enable = "neon")]
fn mask(block: &Block, test: impl Fn(uint8x16_t) -> uint8x16_t) -> u64 {
    let bits = |index: usize| vandq_u8(test(load(&block.as_chunks().0[index])), load(&BITS));
    let quads = vpaddq_u8(vpaddq_u8(bits(0), bits(1)), vpaddq_u8(bits(2), bits(3)));
    vgetq_lane_u64::<0>(vreinterpretq_u64_u8(vpaddq_u8(quads, quads)))
}

#[inline]
#[target_feature(enable = "neon")]
fn load(lane: &Lane) -> uint8x16_t {
    // SAFETY: `lane` is 16 readable bytes, and this load needs no alignment.
    unsafe { vld1q_u8(lane.as_ptr()) }
}

#[inline]
#[target_feature(enable = "neon")]
fn equal(vector: uint8x16_t, byte: u8) -> uint8x16_t {
    vceqq_u8(vector, vdupq_n_u8(byte))
}

#[inline]
#[target_feature(enable = "neon")]
fn enders(vector: uint8x16_t) -> uint8x16_t {
    vorrq_u8(equal(vector, b'"'), vcltq_u8(vector, vdupq_n_u8(b' ')))
}
