//! Seeded checks of the rules' arithmetic against brute force, and of tier inference on odd text.

use prefixlint::base::{FileId, Span};
use prefixlint::model::{
    Block, BlockKind, Breakpoint, Evidence, Extent, Facts, Finding, Origin, Part, PartKind,
    Placement, Prompt, Role, Scope, ScopeKind, Spelling, Tier, Ttl, Value,
};
use prefixlint::project::Project;
use prefixlint::tier::{self, Context};
use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};

const GUARDS: u32 = 4;

#[derive(Clone, Debug)]
enum Shape {
    Leaf,
    Branch(u32, [Vec<Shape>; 2]),
}

fn shapes() -> impl Strategy<Value = Vec<Shape>> {
    let shape = Just(Shape::Leaf).prop_recursive(3, 16, 3, |inner| {
        let arm = || prop::collection::vec(inner.clone(), 0..3);
        (0..GUARDS, arm(), arm()).prop_map(|(guard, yes, no)| Shape::Branch(guard, [yes, no]))
    });
    prop::collection::vec(shape, 0..6)
}

/// The leaves of one request, in which each bit of `guards` picks an arm.
fn leaves_given(shapes: &[Shape], guards: u32) -> u32 {
    let leaves = |shape: &Shape| match shape {
        Shape::Leaf => 1,
        Shape::Branch(guard, arms) => leaves_given(&arms[(guards >> guard & 1) as usize], guards),
    };
    shapes.iter().map(leaves).sum()
}

/// The most leaves of a request, when every branch has a guard of its own.
fn most_leaves(shapes: &[Shape]) -> u32 {
    let leaves = |shape: &Shape| match shape {
        Shape::Leaf => 1,
        Shape::Branch(_, [yes, no]) => most_leaves(yes).max(most_leaves(no)),
    };
    shapes.iter().map(leaves).sum()
}

struct Builder {
    prompt: Prompt,
    leaf: PartKind,
    guards_repeat: bool,
}

impl Builder {
    fn new(extent: Extent, leaf: PartKind, guards_repeat: bool) -> Self {
        let span = Span::default();
        let mut prompt = Prompt::new(span, "", Origin::Code, extent);
        prompt.blocks.push(Block { role: Role::System, kind: BlockKind::Text, message: 0, span });
        Self { prompt, leaf, guards_repeat }
    }

    fn push(&mut self, kind: PartKind, scope: Option<usize>) {
        let at = self.prompt.parts.len();
        self.prompt.parts.push(Part { kind, span: Span::new(FileId(0), at..at), block: 0, scope });
    }

    fn add(&mut self, shapes: &[Shape], parent: Option<usize>) {
        for shape in shapes {
            let Shape::Branch(guard, arms) = shape else {
                self.push(self.leaf.clone(), parent);
                continue;
            };
            let choice = if self.guards_repeat { *guard } else { self.prompt.scopes.len() as u32 };
            for (shapes, arm) in arms.iter().zip(0..) {
                let kind = ScopeKind::Arm { choice, arm };
                self.prompt.scopes.push(Scope { kind, span: Span::default(), parent });
                self.add(shapes, Some(self.prompt.scopes.len() - 1));
            }
        }
    }

    fn finding(self, rule: &str) -> Option<Finding> {
        let analysis = Facts { prompts: vec![self.prompt], ..Facts::default() };
        let project = Project::in_memory([("a.py", "")]);
        let findings = prefixlint::lint::check(
            &analysis,
            &project.files,
            project.config.planning(None),
            |_| false,
        );
        findings.into_iter().find(|finding| finding.rule == rule)
    }
}

fn value(tier: Tier, tokens: u32) -> PartKind {
    let known = Value { tier, evidence: Evidence::Declared, ..Value::unknown("x") };
    PartKind::Value(Box::new(Value { tokens: Some(tokens), ..known }))
}

proptest! {
    #![proptest_config(Config {
        rng_seed: RngSeed::Fixed(7),
        failure_persistence: None,
        ..Config::default()
    })]

    #[test]
    fn markers_are_counted_on_the_fullest_request(shapes in shapes()) {
        let marker = Breakpoint {
            spelling: Spelling::CacheControl,
            ttl: Ttl::Default,
            placement: Placement::Block,
        };
        let mut builder = Builder::new(Extent::Markers, PartKind::Breakpoint(marker), true);
        // The markers of code are counted before the rules see them.
        builder.prompt.origin = Origin::Request;
        builder.add(&shapes, None);
        let most = (0..1 << GUARDS).map(|guards| leaves_given(&shapes, guards)).max().unwrap();
        match builder.finding("too-many-breakpoints") {
            Some(finding) => assert!(most > 4 && finding.message.contains(&format!("carry {most} "))),
            None => assert!(most <= 4),
        }
    }

    #[test]
    fn lost_tokens_are_those_of_the_longest_request(shapes in shapes()) {
        let mut builder = Builder::new(Extent::Whole, value(Tier::Static, 100), false);
        builder.push(value(Tier::Request, 1), None);
        builder.add(&shapes, None);
        let lost = builder.finding("volatile-in-prefix").unwrap().tokens_lost;
        assert_eq!(lost.unwrap_or(0), 100 * most_leaves(&shapes));
    }

    #[test]
    fn odd_text_is_read_without_a_panic(
        text in "(Current time|User|request_id|is|当前时间|是|：|[: =<>\n#(.'%]|2026-01-02|É|İx|😀|Ann|-){0,40}",
    ) {
        tier::guess(&text, &text, Context::Template);
        tier::precision_of_format(&text);
        for literal in tier::literals(&text) {
            assert!(text.get(literal.range).is_some_and(|written| !written.is_empty()));
        }
    }
}
