//! TypeScript's annotations, interfaces, aliases and enums.

use oxc_ast::ast::{self, TSType};
use oxc_span::GetSpan;

use super::TypeScript;
use crate::base::Span;
use crate::code::builder::Walk;
use crate::code::make;
use crate::form::{FieldDefinition, Type, TypeDefinition};

impl TypeScript<'_> {
    pub(super) fn annotation(&mut self, node: Option<&ast::TSTypeAnnotation>) -> Option<Type> {
        self.declared(&node?.type_annotation)
    }

    fn declared(&mut self, node: &TSType) -> Option<Type> {
        let span = self.span(node);
        self.descend(span, |this| this.declared_at(node, span))?
    }

    fn all_declared(&mut self, nodes: &[TSType]) -> Vec<Type> {
        nodes.iter().filter_map(|node| self.declared(node)).collect()
    }

    fn declared_at(&mut self, node: &TSType, span: Span) -> Option<Type> {
        let named = |name, arguments| Some(make::named_type(name, arguments, span));
        match node {
            TSType::TSTypeReference(it) => {
                let mut declared = self.named(&it.type_name, it.type_arguments.as_deref());
                match declared.name.as_str() {
                    "Array" | "ReadonlyArray" => named("list", declared.arguments),
                    // Since `await` leaves no trace, neither does what it unwraps.
                    "Promise" | "Readonly" => declared.arguments.pop(),
                    _ => Some(declared),
                }
            }
            TSType::TSArrayType(it) => {
                named("list", self.declared(&it.element_type).into_iter().collect())
            }
            TSType::TSTupleType(it) => {
                let items =
                    it.element_types.iter().filter_map(|it| self.declared(it.as_ts_type()?));
                named("tuple", items.collect())
            }
            TSType::TSUnionType(it) => make::union_type(self.all_declared(&it.types), span),
            TSType::TSIntersectionType(it) => self.all_declared(&it.types).into_iter().next(),
            TSType::TSTypeOperatorType(it)
                if it.operator == ast::TSTypeOperatorOperator::Readonly =>
            {
                self.declared(&it.type_annotation)
            }
            TSType::TSParenthesizedType(it) => self.declared(&it.type_annotation),
            TSType::TSStringKeyword(_) => named("string", Vec::new()),
            TSType::TSNumberKeyword(_) => named("number", Vec::new()),
            TSType::TSBooleanKeyword(_) => named("boolean", Vec::new()),
            _ => None,
        }
    }

    /// The type whose path is written at `path`.
    pub(super) fn named(
        &mut self,
        path: &impl GetSpan,
        arguments: Option<&ast::TSTypeParameterInstantiation>,
    ) -> Type {
        let span = self.span(path);
        let arguments = arguments.map(|it| self.all_declared(&it.params)).unwrap_or_default();
        make::path_type(&self.builder.source[span.range()], ".", arguments, span)
    }

    pub(super) fn interface(&mut self, node: &ast::TSInterfaceDeclaration) {
        let bases =
            node.extends.iter().map(|it| self.named(&it.type_name, it.type_arguments.as_deref()));
        let (bases, fields) = (bases.collect(), self.signatures(&node.body.body));
        self.add_type(&node.id, self.span(node), bases, fields);
    }

    pub(super) fn alias(&mut self, node: &ast::TSTypeAliasDeclaration) {
        let parts = match &node.type_annotation {
            TSType::TSIntersectionType(it) => it.types.as_slice(),
            whole => std::slice::from_ref(whole),
        };
        let mut fields = Vec::new();
        for part in parts {
            if let TSType::TSTypeLiteral(it) = part {
                fields.extend(self.signatures(&it.members));
            }
        }
        let bases = self.all_declared(parts);
        self.add_type(&node.id, self.span(node), bases, fields);
    }

    pub(super) fn enumeration(&mut self, node: &ast::TSEnumDeclaration) {
        let fields = node.body.members.iter().map(|member| FieldDefinition {
            name: member.id.static_name().as_str().into(),
            span: self.span(&member.id),
            declared: None,
            default: member.initializer.as_ref().map(|value| self.expr(value)),
        });
        let fields = fields.collect();
        self.add_type(&node.id, self.span(node), Vec::new(), fields);
    }

    fn signatures(&mut self, nodes: &[ast::TSSignature]) -> Vec<FieldDefinition> {
        let fields = nodes.iter().filter_map(|node| match node {
            ast::TSSignature::TSPropertySignature(it) => {
                self.field(&it.key, it.type_annotation.as_deref(), None)
            }
            _ => None,
        });
        fields.collect()
    }

    fn add_type(
        &mut self,
        id: &ast::BindingIdentifier,
        span: Span,
        bases: Vec<Type>,
        fields: Vec<FieldDefinition>,
    ) {
        self.builder.add_type(TypeDefinition {
            name: id.name.as_str().into(),
            span,
            bases,
            fields,
        });
    }
}
