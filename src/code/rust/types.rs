//! Rust's types and their `impl` blocks.

use ra_ap_parser::SyntaxKind::*;
use ra_ap_parser::T;

use super::expressions::last_name;
use super::{Node, Rust};
use crate::base::Span;
use crate::code::builder::Walk;
use crate::code::make;
use crate::form::{ExprKind, FieldDefinition, Name, Type, TypeDefinition};

/// Types that stand for their first argument, since dereferences and `?` leave no trace.
const WRAPPERS: &[&str] = &["Option", "Result", "Box", "Rc", "Arc", "Cow", "Pin"];

impl Rust<'_> {
    pub(super) fn type_definition(&mut self, node: Node) {
        // A struct that only wraps another type is read as that type.
        let wrapper = node.find(TUPLE_FIELD_LIST).filter(|fields| fields.children().count() == 1);
        let base = node.after(T![=]).or_else(|| wrapper?.first()?.last());
        let bases = base.and_then(|it| self.declared(it)).into_iter().collect();
        let fields = node.children_of(RECORD_FIELD_LIST).map(|member| FieldDefinition {
            name: self.own_name(member),
            span: self.span(member),
            declared: self.annotation(member),
            default: None,
        });
        let (fields, name, span) = (fields.collect(), self.own_name(node), self.span(node));
        self.builder.add_type(TypeDefinition { name, span, bases, fields });
    }

    /// An `impl` or a `trait`. Its trait and its constants are added to the type.
    pub(super) fn implementation(&mut self, node: Node) {
        let is_type =
            |it: &Node| !matches!(it.kind(), GENERIC_PARAM_LIST | WHERE_CLAUSE | ASSOC_ITEM_LIST);
        let name = match node.children().filter(is_type).last() {
            Some(own) if node.kind() == IMPL => self.declared(own).map(|it| it.name),
            _ => Some(self.own_name(node)),
        };
        let name = name.unwrap_or_default();
        let outer = self.own_type.replace(name.clone());
        let statements = self.statements(node.children_of(ASSOC_ITEM_LIST), Some(&name));
        let constants = statements.into_iter().filter_map(|statement| {
            let ExprKind::Assign { target, value, declared, .. } = statement.kind else {
                return None;
            };
            let (declared, default) = (declared.map(|it| *it), Some(*value));
            Some(FieldDefinition { name: target.path()?, span: target.span, declared, default })
        });
        let fields: Vec<_> = constants.collect();
        self.own_type = outer;
        let implemented = node.find(T![for]).and_then(|_| node.children().find(is_type));
        let bases: Vec<_> = implemented.and_then(|it| self.declared(it)).into_iter().collect();
        if node.kind() == TRAIT || !bases.is_empty() || !fields.is_empty() {
            self.builder.extend_type(TypeDefinition { name, span: self.span(node), bases, fields });
        }
    }

    fn own_name(&self, node: Node) -> Name {
        node.find(NAME).map_or("", |name| self.identifier(name)).into()
    }

    /// The type after the node's colon.
    pub(super) fn annotation(&mut self, node: Node) -> Option<Type> {
        self.declared(node.after(T![:])?)
    }

    pub(super) fn declared(&mut self, node: Node) -> Option<Type> {
        let span = self.span(node);
        self.descend(span, |this| this.declared_at(node, span))?
    }

    fn declared_at(&mut self, node: Node, span: Span) -> Option<Type> {
        match node.kind() {
            PATH => self.named(node, span),
            INFER_TYPE => Some(make::named_type("_", Vec::new(), span)),
            REF_TYPE | PTR_TYPE => self.declared(node.last()?),
            ASSOC_TYPE_ARG => self.declared(node.after(T![=])?),
            PATH_TYPE | PAREN_TYPE | RET_TYPE | TYPE_ARG | IMPL_TRAIT_TYPE | DYN_TRAIT_TYPE
            | TYPE_BOUND_LIST | TYPE_BOUND => self.declared(node.first()?),
            ARRAY_TYPE | SLICE_TYPE => Some(make::named_type("list", self.all(node), span)),
            TUPLE_TYPE => node.first().map(|_| make::named_type("tuple", self.all(node), span)),
            _ => None,
        }
    }

    fn all(&mut self, parent: Node) -> Vec<Type> {
        parent.children().filter_map(|it| self.declared(it)).collect()
    }

    /// The type that a path names, unless it is a function's, such as `Fn(A) -> B`.
    fn named(&mut self, path: Node, span: Span) -> Option<Type> {
        let segment = path.last().filter(|it| it.find(PARENTHESIZED_ARG_LIST).is_none())?;
        let written = &self.builder.source[self.span_over(path, last_name(path)?).range()];
        let mut declared = make::path_type(written, "::", Vec::new(), span);
        for part in [&mut declared.name, &mut declared.qualifier] {
            if let ("Self", Some(own_type)) = (part.as_str(), &self.own_type) {
                part.clone_from(own_type);
            }
        }
        let Some(arguments) = segment.find(GENERIC_ARG_LIST) else { return Some(declared) };
        match declared.name.as_str() {
            name if WRAPPERS.contains(&name) => {
                self.declared(arguments.children().find(|it| it.kind() != LIFETIME_ARG)?)
            }
            "Vec" => Some(make::named_type("list", self.all(arguments), span)),
            _ => Some(Type { arguments: self.all(arguments), ..declared }),
        }
    }
}
