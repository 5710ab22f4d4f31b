//! Go's functions, variables, types and imports.

use tree_sitter::Node;

use super::Go;
use super::expressions::{several, zero};
use crate::base::Span;
use crate::code::builder::Walk;
use crate::code::make;
use crate::code::tree::{TreeWalk, children, children_of, repeated};
use crate::form::{
    Expr, FieldDefinition, Function, FunctionId, Parameter, ParameterKind, Type, TypeDefinition,
};

impl Go<'_> {
    pub(super) fn definition(&mut self, node: Node, out: &mut Vec<Expr>) {
        match node.kind() {
            "function_declaration" => {
                let id = self.function(node);
                out.push(self.builder.bind_function(id));
            }
            "method_declaration" => drop(self.function(node)),
            "var_spec" | "const_spec" => self.variables(node, out),
            "type_spec" | "type_alias" => self.type_definition(node),
            "import_spec" => {
                let path = self.written_field(node, "path").trim_matches(['"', '`']);
                match self.written_field(node, "name") {
                    "_" => {}
                    "." => self.builder.import("", path, Some("*")),
                    "" => self.builder.import(package_name(path), path, None),
                    alias => self.builder.import(alias, path, None),
                }
            }
            _ => {}
        }
    }

    pub(super) fn function(&mut self, node: Node) -> FunctionId {
        let span = self.span(node);
        let receiver = self.parameters(node, "receiver").pop();
        let results = self.parameters(node, "result");
        let mut types: Vec<_> =
            results.iter().filter_map(|result| result.declared.clone()).collect();
        let returns = match results.len() {
            0 => self.declared_field(node, "result"),
            1 => types.pop(),
            _ => Some(make::named_type("tuple", types, span)),
        };
        self.define(|this| Function {
            name: this.written_field(node, "name").into(),
            name_span: node.child_by_field_name("name").map_or(span, |name| this.span(name)),
            span,
            owner: receiver.as_ref().and_then(|it| Some(it.declared.as_ref()?.name.clone())),
            receiver: receiver.map(|it| it.name),
            parameters: this.parameters(node, "parameters"),
            returns,
            body: this.body(node, results),
            ..Function::default()
        })
    }

    fn body(&mut self, function: Node, results: Vec<Parameter>) -> Vec<Expr> {
        let (mut body, mut names) = (Vec::new(), Vec::new());
        if results.iter().any(|result| result.name != "_") {
            for Parameter { name, span, declared, .. } in results {
                let value =
                    declared.clone().map_or_else(|| make::nothing(span), |it| zero(it, span));
                names.push(make::name(name.clone(), span));
                body.push(self.builder.declare(make::name(name, span), declared, value, span));
            }
        }
        let outer = std::mem::replace(&mut self.results, names);
        function.child_by_field_name("body").inspect(|block| self.extend(*block, &mut body));
        self.results = outer;
        body
    }

    /// One with no name is called `_`.
    fn parameters(&mut self, function: Node, field: &str) -> Vec<Parameter> {
        let mut parameters = Vec::new();
        for group in children_of(function, field) {
            let kind = match group.kind() {
                "parameter_declaration" => ParameterKind::Single,
                "variadic_parameter_declaration" => ParameterKind::Rest,
                _ => continue,
            };
            let mut declared = self.declared_field(group, "type");
            if kind == ParameterKind::Rest {
                declared = Some(make::named_type(
                    "list",
                    declared.into_iter().collect(),
                    self.span(group),
                ));
            }
            let mut names: Vec<_> = repeated(group, "name")
                .iter()
                .map(|it| (self.written(*it), self.span(*it)))
                .collect();
            if names.is_empty() {
                names.push(("_", self.span(group)));
            }
            parameters.extend(names.into_iter().map(|(name, span)| Parameter {
                name: name.into(),
                span,
                kind,
                declared: declared.clone(),
                default: None,
            }));
        }
        parameters
    }

    fn variables(&mut self, node: Node, out: &mut Vec<Expr>) {
        let span = self.span(node);
        let names: Vec<_> =
            repeated(node, "name").into_iter().map(|name| self.expr(name)).collect();
        let declared = self.declared_field(node, "type");
        if let Some(values) = node.child_by_field_name("value") {
            let declared = declared
                .or_else(|| self.made_type(children(values).next()?).filter(|_| names.len() == 1));
            let value = self.expr(values);
            return out.push(self.builder.declare(several(names, span), declared, value, span));
        }
        let is_pointer = self.written_field(node, "type").starts_with('*');
        for name in names {
            let value = self.embedded(span).unwrap_or_else(|| match declared.clone() {
                Some(_) if is_pointer => make::nothing(span),
                Some(declared) => zero(declared, span),
                // A constant that repeats the one above it, as with `iota`.
                None => make::other(Vec::new(), span),
            });
            out.push(self.builder.declare(name, declared.clone(), value, span));
        }
    }

    /// The call that stands for the `//go:embed` lines above a variable.
    fn embedded(&self, variable: Span) -> Option<Expr> {
        let above =
            self.builder.source[..variable.start as usize].rsplit('\n').skip(1).map(str::trim);
        let comments = above.take_while(|line| line.is_empty() || line.starts_with("//"));
        let patterns = comments
            .filter_map(|line| line.strip_prefix("//go:embed "))
            .flat_map(str::split_whitespace);
        let paths: Vec<_> =
            patterns.map(|path| make::word(path.trim_matches(['"', '`']), variable)).collect();
        (!paths.is_empty()).then(|| make::call(make::name("embed", variable), paths, variable))
    }

    fn type_definition(&mut self, node: Node) {
        let Some(shape) = node.child_by_field_name("type") else { return };
        let (mut bases, mut fields) = (Vec::new(), Vec::new());
        match shape.kind() {
            "struct_type" => {
                for group in children(shape).flat_map(children) {
                    let (declared, names) =
                        (self.declared_field(group, "type"), repeated(group, "name"));
                    fields.extend(names.iter().map(|name| FieldDefinition {
                        name: self.written(*name).into(),
                        span: self.span(*name),
                        declared: declared.clone(),
                        default: None,
                    }));
                    bases.extend(declared.filter(|_| names.is_empty()));
                }
            }
            "interface_type" => bases.extend(children(shape).filter_map(|it| self.declared(it))),
            _ => bases.extend(self.declared(shape)),
        }
        let (name, span) = (self.written_field(node, "name").into(), self.span(node));
        self.builder.add_type(TypeDefinition { name, span, bases, fields });
    }

    pub(super) fn declared_field(&mut self, node: Node, field: &str) -> Option<Type> {
        self.declared(node.child_by_field_name(field)?)
    }

    pub(super) fn declared(&mut self, node: Node) -> Option<Type> {
        let span = self.span(node);
        self.descend(span, |this| this.declared_at(node, span))?
    }

    fn declared_at(&mut self, node: Node, span: Span) -> Option<Type> {
        let mut container = |name, fields: &[&str]| {
            let arguments = fields.iter().filter_map(|field| self.declared_field(node, field));
            Some(make::named_type(name, arguments.collect(), span))
        };
        match node.kind() {
            "slice_type" | "array_type" | "implicit_length_array_type" => {
                container("list", &["element"])
            }
            "map_type" => container("map", &["key", "value"]),
            "channel_type" => container("chan", &["value"]),
            "interface_type" => container("any", &[]),
            "struct_type" => container("struct", &[]),
            "type_identifier" | "qualified_type" => {
                Some(make::path_type(self.written(node), ".", Vec::new(), span))
            }
            "pointer_type" | "parenthesized_type" | "type_elem" => {
                self.declared(children(node).next()?)
            }
            "generic_type" => {
                let arguments = children_of(node, "type_arguments")
                    .filter_map(|it| self.declared(it))
                    .collect();
                Some(make::path_type(self.written_field(node, "type"), ".", arguments, span))
            }
            _ => None,
        }
    }
}

/// The name that a package has by custom: `openai` for `go-openai`, `openai-go/v3` or `openai.v3`.
fn package_name(path: &str) -> &str {
    let is_version =
        |segment: &&str| segment.strip_prefix('v').is_some_and(|it| it.parse::<u32>().is_ok());
    let last = path.rsplit('/').find(|segment| !is_version(segment)).unwrap_or(path);
    last.trim_start_matches("go-").split(['-', '.']).next().unwrap_or(last)
}
