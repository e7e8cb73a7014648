//! Reads and validates the token counters in a trace.

use super::Checked;
use crate::json::{Result, Scanner, each_member, match_bytes};
use crate::model::{Counter, Refusal, Usage};

#[derive(Default)]
pub struct Counters {
    usage: Usage,
    /// Whether any counter was negative, fractional, too large, or not a number.
    has_bad_counter: bool,
}

impl Counters {
    #[inline(never)]
    pub fn read(&mut self, json: &mut Scanner) -> Result<()> {
        *self = Counters::default();
        each_member!(
            json,
            [
                b"input_tokens",
                b"cached_input_tokens",
                b"cache_write_input_tokens",
                b"output_tokens",
                b"reasoning_output_tokens",
                b"total_tokens"
            ],
            |key| self.read_member(key, json)?
        );
        Ok(())
    }

    /// Reads a plain object of counters, as the TypeScript SDK writes, or the Python SDK's
    /// `{last, total}`. Of the latter, `total` is used, because it means the same as the former.
    pub fn read_flat_or_total(&mut self, json: &mut Scanner) -> Result<()> {
        *self = Counters::default();
        each_member!(json, |key| {
            if key == b"total" && json.peek()? == b'{' {
                self.read(json)?
            } else {
                self.read_member(key, json)?
            }
        });
        Ok(())
    }

    /// Reads the value of `key` if that is a counter, and skips it otherwise.
    #[inline(always)]
    pub fn read_member(&mut self, key: &[u8], json: &mut Scanner) -> Result<()> {
        let counter = match_bytes! { match key {
            b"input_tokens" | b"inputTokens" => Counter::Input,
            b"cached_input_tokens" | b"cachedInputTokens" => Counter::Cached,
            b"cache_write_input_tokens" | b"cacheWriteInputTokens" => Counter::CacheWrite,
            b"output_tokens" | b"outputTokens" => Counter::Output,
            b"reasoning_output_tokens" | b"reasoningOutputTokens" => Counter::Reasoning,
            _ => return json.skip(),
        }};
        let is_null = json.peek()? == b'n';
        let count = json.whole::<u64>()?;
        self.usage.set(counter, count.map(Into::into));
        self.has_bad_counter |= count.is_none() && !is_null;
        Ok(())
    }

    /// Returns the usage, or `None` if there were no counters. Fails if any counter was invalid.
    #[inline]
    pub fn checked(&self) -> Checked<Option<Usage>> {
        if self.has_bad_counter {
            return Err(Refusal::BadCounter);
        }
        Ok(self.usage.has_any_counter().then_some(self.usage))
    }

    /// Like [`Self::checked`], but for the usage of a single request: it also fails if there are
    /// counters but the input tokens are missing.
    #[inline]
    pub fn of_request(&self) -> Checked<Option<Usage>> {
        if self.usage.has_any_counter() && self.usage.get(Counter::Input).is_none() {
            return Err(Refusal::BadCounter);
        }
        self.checked()
    }
}

/// The validated contents of a `token_count` event, in which Codex reports a thread's usage.
pub struct TokenCount {
    /// The thread's running total, and the usage of its latest request.
    pub total: Usage,
    pub last: Option<Usage>,
    pub window_tokens: Option<u64>,
}

/// The `info` of a `token_count`, or the app server's `tokenUsage`, while it is being read.
#[derive(Default)]
pub struct Info {
    total: Counters,
    last: Counters,
    window_tokens: Option<u64>,
}

impl Info {
    pub fn read(&mut self, json: &mut Scanner) -> Result<()> {
        each_member!(
            json,
            [b"total_token_usage", b"last_token_usage", b"model_context_window"],
            |key| match key {
                b"total_token_usage" | b"total" => self.total.read(json)?,
                b"last_token_usage" | b"last" => self.last.read(json)?,
                b"model_context_window" => self.window_tokens = json.whole()?,
                _ => json.skip()?,
            }
        );
        Ok(())
    }

    #[inline]
    pub fn checked(&self) -> Checked<Option<TokenCount>> {
        let last = self.last.of_request()?;
        let window_tokens = self.window_tokens;
        Ok(self.total.checked()?.map(|total| TokenCount { total, last, window_tokens }))
    }
}
