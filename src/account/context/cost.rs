//! One item's tokens: the estimate from its size, and what it came to in the end.

use super::Category;
use crate::codex::Tokens;
use crate::codex::rollout::{Origin, Volume};

/// What one item cost its thread. A figure that is not known is `None`.
#[derive(Clone, Copy, Default)]
pub struct Cost {
    pub category: Option<Category>,
    pub tokens: Option<Tokens>,
    pub times_sent: Option<u64>,
    pub carried_tokens: Option<Tokens>,
}

impl Cost {
    pub fn in_category(self, category: Option<Category>) -> Cost {
        Cost { category, ..self }
    }

    /// A tool call's later output is sent from a later request on, and adds to the same item.
    pub(super) fn sent(self, tokens: Option<Tokens>, times: u64) -> Cost {
        let carried = tokens.unwrap_or(0) * Tokens::from(times);
        Cost {
            category: self.category,
            tokens: self.tokens.into_iter().chain(tokens).reduce(|a, b| a + b),
            times_sent: self.times_sent.max(Some(times)),
            carried_tokens: Some(self.carried_tokens.unwrap_or(0) + carried),
        }
    }
}

/// Four bytes to a token, ten tokens of framing for each part, and a thousand for an image.
pub fn estimate(volume: Volume) -> Tokens {
    Tokens::from(volume.text_bytes / 4)
        + 10 * Tokens::from(volume.parts)
        + 1000 * Tokens::from(volume.images)
}

impl From<Origin> for Category {
    fn from(origin: Origin) -> Category {
        match origin {
            Origin::User => Category::User,
            Origin::AgentsMd => Category::AgentsMd,
            Origin::Skills => Category::Skills,
            Origin::Instructions => Category::Instructions,
            Origin::OtherAgent => Category::ToolOutput,
        }
    }
}
