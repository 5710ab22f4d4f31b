//! The way that a value took, as a list that values share.

use std::rc::Rc;

use crate::base::Span;
use crate::form::Name;

#[derive(Clone, Debug)]
pub struct Step {
    pub kind: StepKind,
    pub name: Name,
    pub span: Span,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum StepKind {
    Assigned,
    /// Read as a field.
    Read,
    /// Taken as a parameter.
    Received,
    /// Given as an argument.
    Passed,
    Returned,
    /// Put into text or a list.
    Used,
    /// Given to a template's placeholder.
    Bound,
    Included,
    /// Left in a field by a constructor, for all the calls of its object.
    Constructed,
    /// Left in a field or a module's variable by some earlier call.
    Stored,
    /// The same, beside what was there before.
    Added,
    /// Taken from the end of a list that cannot be seen.
    Last,
    /// Taken through a call that was matched to its function by name alone.
    Guessed,
}

#[derive(Clone, Default)]
pub struct Trail(Option<Rc<Link>>);

struct Link {
    earlier: Trail,
    last: Last,
    length: u32,
}

enum Last {
    Step(Step),
    /// The way of something that held the value, whose names are not the value's own.
    Holder(Trail),
}

impl Trail {
    /// Longer trails help no reader, and joining them could double their length at every call.
    const MAX_LENGTH: u32 = 96;

    fn length(&self) -> u32 {
        self.0.as_ref().map_or(0, |link| link.length)
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_none()
    }

    pub fn then(&self, step: Step) -> Self {
        let length = self.length() + 1;
        Self(Some(Rc::new(Link { earlier: self.clone(), last: Last::Step(step), length })))
    }

    pub fn within(&self, holder: &Self) -> Self {
        let length = self.length() + holder.length();
        if holder.0.is_none() || length > Self::MAX_LENGTH {
            return self.clone();
        }
        Self(Some(Rc::new(Link {
            earlier: self.clone(),
            last: Last::Holder(holder.clone()),
            length,
        })))
    }

    fn links(&self) -> impl Iterator<Item = &Link> {
        std::iter::successors(self.0.as_deref(), |link| link.earlier.0.as_deref())
            .take(Self::MAX_LENGTH as usize)
    }

    /// The value's own steps, latest first.
    pub fn steps(&self) -> impl Iterator<Item = &Step> {
        self.links().filter_map(|link| match &link.last {
            Last::Step(step) => Some(step),
            Last::Holder(_) => None,
        })
    }

    /// Adds every step, those of holders too, latest first.
    pub fn collect<'a>(&'a self, steps: &mut Vec<&'a Step>) {
        for link in self.links() {
            match &link.last {
                Last::Step(step) => steps.push(step),
                Last::Holder(holder) => holder.collect(steps),
            }
        }
    }
}
