//! Token counters as a trace writes them.

use crate::json::{Number, Result, Scanner, match_bytes};
use crate::model::{Counter, Refusal, Usage};

#[derive(Default)]
pub struct Counters {
    usage: Usage,
    /// One bit for each counter that is negative, fractional, too large, or not a number.
    bad: u8,
}

impl Counters {
    #[inline(never)]
    pub fn read(&mut self, json: &mut Scanner) -> Result<()> {
        *self = Counters::default();
        let mut members = json.object();
        // Trying the keys in the order in which Codex writes them is quicker than reading each.
        if members.takes(b"input_tokens", json) {
            self.read_counter(Counter::Input, json)?;
        }
        if members.takes(b"cached_input_tokens", json) {
            self.read_counter(Counter::Cached, json)?;
        }
        if members.takes(b"cache_write_input_tokens", json) {
            self.read_counter(Counter::CacheWrite, json)?;
        }
        if members.takes(b"output_tokens", json) {
            self.read_counter(Counter::Output, json)?;
        }
        if members.takes(b"reasoning_output_tokens", json) {
            self.read_counter(Counter::Reasoning, json)?;
        }
        if members.takes(b"total_tokens", json) {
            json.skip()?;
        }
        while let Some(key) = members.next(json)? {
            self.read_member(key, json)?;
        }
        Ok(())
    }

    /// Also reads the Python SDK's `{last, total}`, of which `total` matches the other SDK's figure.
    pub fn read_flat_or_total(&mut self, json: &mut Scanner) -> Result<()> {
        *self = Counters::default();
        let mut members = json.object();
        while let Some(key) = members.next(json)? {
            if key == b"total" && json.peek()? == b'{' {
                self.read(json)?
            } else {
                self.read_member(key, json)?
            }
        }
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
        self.read_counter(counter, json)
    }

    #[inline(always)]
    fn read_counter(&mut self, counter: Counter, json: &mut Scanner) -> Result<()> {
        let number = json.number()?;
        let count = number.whole::<u64>();
        let is_bad = count.is_none() && number != Number::Null;
        self.usage.set(counter, count.map(Into::into));
        self.bad = self.bad & !(1 << counter as u8) | u8::from(is_bad) << counter as u8;
        Ok(())
    }

    /// Returns `None` if there is no counter at all.
    #[inline]
    pub fn checked(&self) -> Checked<Option<Usage>> {
        if self.bad != 0 {
            return Err(Refusal::BadCounter);
        }
        Ok(self.usage.has_any_counter().then_some(self.usage))
    }

    /// Like [`Self::checked`], for the usage of one request, which must have its input tokens.
    #[inline]
    pub fn of_request(&self) -> Checked<Option<Usage>> {
        if self.usage.has_any_counter() && self.usage.get(Counter::Input).is_none() {
            return Err(Refusal::BadCounter);
        }
        self.checked()
    }
}

type Checked<T> = std::result::Result<T, Refusal>;

/// What a `token_count` says.
pub struct TokenCount {
    /// The thread's running total, and the usage of its latest request.
    pub total: Usage,
    pub last: Option<Usage>,
    pub window_tokens: Option<u64>,
}

/// The `info` of a `token_count`, while it is being read.
#[derive(Default)]
pub struct Info {
    total: Counters,
    last: Counters,
    window_tokens: Option<u64>,
}

impl Info {
    pub fn read(&mut self, json: &mut Scanner) -> Result<()> {
        *self = Info::default();
        let mut members = json.object();
        while let Some(key) = members.next_of(&[b"total_token_usage", b"last_token_usage"], json)? {
            match_bytes! { match key {
                b"total_token_usage" => self.total.read(json)?,
                b"last_token_usage" => self.last.read(json)?,
                b"model_context_window" => self.window_tokens = json.number()?.whole(),
                _ => json.skip()?,
            }}
        }
        Ok(())
    }

    #[inline]
    pub fn checked(&self) -> Checked<Option<TokenCount>> {
        let last = self.last.of_request()?;
        let window_tokens = self.window_tokens;
        Ok(self.total.checked()?.map(|total| TokenCount { total, last, window_tokens }))
    }
}
