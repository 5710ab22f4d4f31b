//! Imports and exports, of ES modules and of CommonJS.

use compact_str::format_compact;
use oxc_ast::ast::{
    self, BindingPattern, ExportDefaultDeclarationKind, Expression as Js,
    ImportDeclarationSpecifier as Specifier, ModuleDeclaration,
};

use super::TypeScript;
use crate::base::Span;
use crate::code::make;
use crate::form::{Expr, ExprKind};

impl TypeScript<'_> {
    pub(super) fn module_declaration(&mut self, node: &ModuleDeclaration, out: &mut Vec<Expr>) {
        let span = self.span(node);
        match node {
            ModuleDeclaration::ImportDeclaration(it) => self.import(it),
            ModuleDeclaration::ExportDeclaration(it) => self.declaration(&it.declaration, out),
            ModuleDeclaration::ExportAllDeclaration(it) => match &it.exported {
                Some(name) => self.builder.import(&name.name(), &it.source.value, None),
                None => self.builder.import("", &it.source.value, Some("*")),
            },
            ModuleDeclaration::ExportFromDeclaration(it) => {
                for export in &it.specifiers {
                    self.builder.import(
                        &export.exported.name(),
                        &it.source.value,
                        Some(&export.local.name()),
                    );
                }
            }
            ModuleDeclaration::ExportNamedDeclaration(it) => {
                for export in
                    it.specifiers.iter().filter(|it| it.local.name() != it.exported.name())
                {
                    let value = make::name(export.local.name().as_str(), self.span(export));
                    let renamed = self.export(&export.exported.name(), value, self.span(export));
                    self.renamed_exports.push(renamed);
                }
            }
            ModuleDeclaration::ExportDefaultDeclaration(it) => {
                let value = self.default_export(&it.declaration, span, out);
                out.push(self.export("default", value, span));
            }
            ModuleDeclaration::TSExportAssignment(it) => {
                let value = self.expr(&it.expression);
                out.push(self.export("default", value, span));
            }
            ModuleDeclaration::TSNamespaceExportDeclaration(_) => {}
        }
    }

    fn import(&mut self, node: &ast::ImportDeclaration) {
        let module = node.source.value.as_str();
        for specifier in node.specifiers.iter().flatten() {
            match specifier {
                Specifier::ImportSpecifier(it) => {
                    self.builder.import(&it.local.name, module, Some(&it.imported.name()));
                }
                Specifier::ImportDefaultSpecifier(it) => {
                    self.builder.import(&it.local.name, module, Some("default"));
                }
                Specifier::ImportNamespaceSpecifier(it) => {
                    self.builder.import(&it.local.name, module, None)
                }
            }
        }
    }

    fn default_export(
        &mut self,
        node: &ExportDefaultDeclarationKind,
        span: Span,
        out: &mut Vec<Expr>,
    ) -> Expr {
        match node {
            ExportDefaultDeclarationKind::FunctionDeclaration(it) => {
                let id = self.function(it, None);
                if it.id.is_some() {
                    out.push(self.builder.bind_function(id));
                }
                Expr::new(ExprKind::Closure(id), span)
            }
            ExportDefaultDeclarationKind::ClassDeclaration(it) => self.class(it),
            _ => self.optional(node.as_expression(), span),
        }
    }

    fn export(&mut self, name: &str, value: Expr, span: Span) -> Expr {
        self.builder.declare(make::name(name, span), None, value, span)
    }

    /// An assignment, which makes a top-level name if its target is one of CommonJS's exports.
    pub(super) fn assign_or_export(&mut self, target: Expr, value: Expr, span: Span) -> Expr {
        let ExprKind::Field(of, name) = &target.kind else {
            return self.builder.assign(target, value, span);
        };
        match (of.path().as_deref(), name.as_str()) {
            (Some("exports" | "module.exports"), name) => self.export(name, value, span),
            (Some("module"), "exports") => self.export_all(value, span),
            _ => self.builder.assign(target, value, span),
        }
    }

    /// `module.exports = value` is the default export, and each key of a literal is a named one.
    fn export_all(&mut self, mut value: Expr, span: Span) -> Expr {
        let mut named = Vec::new();
        if let ExprKind::Record(_, entries) = &mut value.kind {
            for entry in entries {
                let Some(key) = entry.key.as_ref().and_then(Expr::as_text) else { continue };
                if entry.value.path().is_none_or(|path| path != key) {
                    let span = entry.value.span;
                    let value = std::mem::replace(&mut entry.value, make::name(key, span));
                    named.push(self.export(key, value, span));
                }
            }
        }
        self.renamed_exports.append(&mut named);
        self.export("default", value, span)
    }

    /// Records `const a = require("m")` and `const { a } = await import("m")` as imports.
    pub(super) fn import_variable(&mut self, node: &ast::VariableDeclarator) -> bool {
        let Some(module) = node.init.as_ref().and_then(module_name) else { return false };
        match &node.id {
            BindingPattern::BindingIdentifier(it) => self.builder.import(&it.name, module, None),
            BindingPattern::ObjectPattern(it) => {
                for property in &it.properties {
                    let names =
                        property.value.get_identifier_name().zip(property.key.static_name());
                    names.inspect(|(local, member)| {
                        self.builder.import(local, module, Some(member))
                    });
                }
            }
            _ => return false,
        }
        true
    }

    /// A name for the module that `node` loads in the middle of an expression, if it does.
    pub(super) fn loaded_module(&mut self, node: &Js) -> Option<Expr> {
        let module = module_name(node)?;
        let local = format_compact!("${module}");
        self.builder.import(&local, module, None);
        Some(make::name(local, self.span(node)))
    }
}

fn module_name<'a>(node: &'a Js) -> Option<&'a str> {
    let loading = match node.get_inner_expression() {
        Js::AwaitExpression(it) => &it.argument,
        other => other,
    };
    let source = match loading {
        Js::ImportExpression(it) => &it.source,
        Js::CallExpression(it) if it.callee.is_specific_id("require") => {
            it.arguments.first()?.as_expression()?
        }
        _ => return None,
    };
    match source {
        Js::StringLiteral(it) => Some(it.value.as_str()),
        _ => None,
    }
}
