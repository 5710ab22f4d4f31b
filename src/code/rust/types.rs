//! Rust's types and their `impl` blocks.

use tree_sitter::Node;

use super::Rust;
use crate::base::Span;
use crate::code::builder::Walk;
use crate::code::make;
use crate::code::tree::{TreeWalk, children, children_of, repeated};
use crate::form::{ExprKind, FieldDefinition, Type, TypeDefinition};

/// Types that stand for their first argument, since dereferences and `?` leave no trace.
const WRAPPERS: &[&str] = &["Option", "Result", "Box", "Rc", "Arc", "Cow", "Pin"];

impl Rust<'_> {
    pub(super) fn type_definition(&mut self, node: Node) {
        let mut bases: Vec<_> = self.declared_field(node, "type").into_iter().collect();
        let mut fields = Vec::new();
        for member in children_of(node, "body").filter(|it| it.kind() == "field_declaration") {
            fields.push(FieldDefinition {
                name: self.identifier(member, "name").into(),
                span: self.span(member),
                declared: self.declared_field(member, "type"),
                default: None,
            });
        }
        // A struct that only wraps another type is read as that type.
        if let Some([wrapped]) =
            node.child_by_field_name("body").map(|it| repeated(it, "type")).as_deref()
        {
            bases.extend(self.declared(*wrapped));
        }
        let (name, span) = (self.written_field(node, "name").into(), self.span(node));
        self.builder.add_type(TypeDefinition { name, span, bases, fields });
    }

    /// An `impl` or a `trait`. Its trait and its constants are added to the type.
    pub(super) fn implementation(&mut self, node: Node) {
        let Some(body) = node.child_by_field_name("body") else { return };
        let own = self.declared_field(node, "type").or_else(|| self.declared_field(node, "name"));
        let name = own.map(|own| own.name).unwrap_or_default();
        let outer = self.own_type.replace(name.clone());
        let constants = self.statements(body, Some(&name)).into_iter().filter_map(|statement| {
            let ExprKind::Assign { target, value, declared, .. } = statement.kind else {
                return None;
            };
            let (declared, default) = (declared.map(|it| *it), Some(*value));
            Some(FieldDefinition { name: target.path()?, span: target.span, declared, default })
        });
        let fields: Vec<_> = constants.collect();
        self.own_type = outer;
        let bases: Vec<_> = self.declared_field(node, "trait").into_iter().collect();
        if node.kind() == "trait_item" || !bases.is_empty() || !fields.is_empty() {
            self.builder.extend_type(TypeDefinition { name, span: self.span(node), bases, fields });
        }
    }

    pub(super) fn declared_field(&mut self, node: Node, field: &str) -> Option<Type> {
        self.declared(node.child_by_field_name(field)?)
    }

    fn declared(&mut self, node: Node) -> Option<Type> {
        let span = self.span(node);
        self.descend(span, |this| this.declared_at(node, span))?
    }

    fn declared_at(&mut self, node: Node, span: Span) -> Option<Type> {
        match node.kind() {
            "type_identifier"
            | "primitive_type"
            | "scoped_type_identifier"
            | "scoped_identifier" => {
                let mut declared = make::path_type(self.written(node), "::", Vec::new(), span);
                for part in [&mut declared.name, &mut declared.qualifier] {
                    if let ("Self", Some(own_type)) = (part.as_str(), &self.own_type) {
                        part.clone_from(own_type);
                    }
                }
                Some(declared)
            }
            "reference_type" | "pointer_type" | "type_binding" => self.declared_field(node, "type"),
            "abstract_type" | "dynamic_type" => self.declared_field(node, "trait"),
            "bounded_type" => self.declared(children(node).next()?),
            "array_type" => Some(make::named_type(
                "list",
                self.declared_field(node, "element").into_iter().collect(),
                span,
            )),
            "tuple_type" => Some(make::named_type(
                "tuple",
                children(node).filter_map(|it| self.declared(it)).collect(),
                span,
            )),
            "generic_type" | "generic_type_with_turbofish" => {
                let generic = self.declared_field(node, "type")?;
                let mut written =
                    children_of(node, "type_arguments").filter(|it| it.kind() != "lifetime");
                if WRAPPERS.contains(&generic.name.as_str()) {
                    return self.declared(written.next()?);
                }
                let arguments = written.filter_map(|it| self.declared(it)).collect();
                match generic.name.as_str() {
                    "Vec" => Some(make::named_type("list", arguments, span)),
                    _ => Some(Type { arguments, span, ..generic }),
                }
            }
            _ => None,
        }
    }
}
