//! Walks objects and arrays. A value of any other type is skipped, as if it had no entries.

use super::{Fault, Result, Scanner, ShortText};

/// The members of an object. The caller consumes each value before it asks for the next key.
pub struct Members {
    /// The byte before the next member: a brace at first, then a comma.
    lead: u8,
    key: ShortText,
}

/// The elements of an array. The caller consumes each before it asks for the next.
pub struct Elements {
    lead: u8,
}

/// Evaluates `body` for each key of an object. The body has to consume the key's value.
///
/// The caller may list the keys that it expects, in their usual order. The list only improves
/// speed. Each listed key is compared directly with the input, and gets its own copy of `body`,
/// which the compiler can simplify because the key is a constant there.
macro_rules! each_member {
    ($json:ident, |$key:ident| $body:expr) => {
        crate::json::each_member!($json, [], |$key| $body)
    };
    ($json:ident, [$($usual:literal),*], |$key:ident| $body:expr) => {
        crate::json::each_member!($json, $json.object(), [$($usual),*], |$key| $body)
    };
    // This form continues an object whose first members have been read already.
    ($json:ident, $members:expr, [$($usual:literal),*], |$key:ident| $body:expr) => {{
        let mut members = $members;
        loop {
            $(if members.takes($usual, $json) {
                let $key: &[u8] = $usual;
                $body;
            })*
            let Some($key) = members.next($json)? else { break };
            $body;
        }
    }};
}

pub(crate) use each_member;

impl Members {
    /// Returns the next key, or `None` at the end of the object.
    #[inline(always)]
    pub fn next(&mut self, json: &mut Scanner) -> Result<Option<&[u8]>> {
        if self.lead == b',' && json.window.current() == b'}' {
            json.window.advance(1);
            return Ok(None);
        } else if let Some(len) = json.compact_key(self.lead) {
            self.key = ShortText::from_block(&json.window.block()[2..], len);
            json.window.advance(len + 4);
        } else if !self.read_any_key(json)? {
            return Ok(None);
        }
        self.lead = b',';
        Ok(Some(&self.key))
    }

    /// Consumes the next key and returns true if it is `key`. This is only a fast path: it also
    /// returns false if the key is not written compactly, or is not wholly in the buffer.
    #[inline(always)]
    pub fn takes(&mut self, key: &[u8], json: &mut Scanner) -> bool {
        let block = json.window.block();
        let is_next = block[..2] == [self.lead, b'"']
            && block[2..].starts_with(key)
            && block[2 + key.len()..].starts_with(b"\":");
        if is_next {
            json.window.advance(key.len() + 4);
            self.lead = b',';
        }
        is_next
    }

    /// Works like [`Self::takes`] for an object's first key, but reads more input if the buffer
    /// ends inside the key.
    #[inline(always)]
    pub fn starts_with(&mut self, key: &[u8], json: &mut Scanner) -> bool {
        if self.takes(key, json) {
            return true;
        }
        let window = &mut json.window;
        window.has_at(0, b"{\"")
            && window.has_at(2, key)
            && window.has_at(2 + key.len(), b"\":")
            && self.takes(key, json)
    }

    #[inline(never)]
    fn read_any_key(&mut self, json: &mut Scanner) -> Result<bool> {
        let found = json.has_entry_in(b'{', self.lead, b'}')?;
        if found {
            json.expect(b'"')?;
            self.key = json.rest_of_key()?;
            if let Some(record) = &mut json.open_record {
                record.first_key.get_or_insert(self.key);
            }
            json.expect(b':')?;
        }
        Ok(found)
    }
}

impl Elements {
    #[inline]
    pub fn next(&mut self, json: &mut Scanner) -> Result<bool> {
        json.has_entry_in(b'[', std::mem::replace(&mut self.lead, b','), b']')
    }
}

impl Scanner<'_> {
    #[inline(always)]
    pub fn object(&self) -> Members {
        Members { lead: b'{', key: ShortText::EMPTY }
    }

    pub fn array(&self) -> Elements {
        Elements { lead: b'[' }
    }

    /// Reads one member of an object with `read`, and skips the others.
    #[inline(always)]
    pub fn member<T>(
        &mut self,
        wanted: &[u8],
        mut read: impl FnMut(&mut Self) -> Result<Option<T>>,
    ) -> Result<Option<T>> {
        let mut found = None;
        each_member!(self, |key| if key == wanted { found = read(self)? } else { self.skip()? });
        Ok(found)
    }

    /// Reads an object that serves as a map, whose keys are not known in advance. Returns the first
    /// `limit` members, with each key cut to `key_bytes`, and skips the others.
    pub fn entries<T>(
        &mut self,
        limit: usize,
        key_bytes: usize,
        mut read: impl FnMut(&mut Self) -> Result<T>,
    ) -> Result<Vec<(Vec<u8>, T)>> {
        let mut entries = Vec::new();
        let mut lead = b'{';
        while self.has_entry_in(b'{', std::mem::replace(&mut lead, b','), b'}')? {
            let key = self.text(key_bytes)?.ok_or(Fault::Malformed)?.head.to_vec();
            self.expect(b':')?;
            if entries.len() < limit { entries.push((key, read(self)?)) } else { self.skip()? }
        }
        Ok(entries)
    }

    /// Reads the first `limit` elements of an array with `read`, and skips the others.
    pub fn list<T>(
        &mut self,
        limit: usize,
        mut read: impl FnMut(&mut Self) -> Result<T>,
    ) -> Result<Vec<T>> {
        let mut list = Vec::new();
        let mut elements = self.array();
        while elements.next(self)? {
            if list.len() < limit { list.push(read(self)?) } else { self.skip()? }
        }
        Ok(list)
    }

    /// Works like [`Self::has_entry`], but skips a value that does not start with `opener`.
    #[inline(always)]
    fn has_entry_in(&mut self, opener: u8, lead: u8, closer: u8) -> Result<bool> {
        if lead == opener && self.peek()? != opener {
            return self.skip().map(|()| false);
        }
        self.has_entry(lead, closer)
    }
}
