//! Writes the common form as compact text, for tests to compare.

use prefixlint::form::{Expr, ExprKind, Function, Module, ParameterKind, Type};

/// Imports, types, methods and top-level statements, one a line.
pub fn module(module: &Module) -> String {
    let printer = Printer(module);
    let imports = module.imports.iter().map(|it| {
        format!("import {} = {} {}", it.local, it.module, it.member.as_deref().unwrap_or("itself"))
    });
    let types = module.types.iter().map(|it| {
        let fields = it
            .fields
            .iter()
            .map(|field| printer.slot(&field.name, &field.declared, &field.default));
        format!("type {}({}) {{{}}}", it.name, join(it.bases.iter().map(declared)), join(fields))
    });
    let methods =
        module.functions.iter().filter(|it| it.owner.is_some()).map(|it| printer.function(it));
    let statements = module.functions[0].body.iter().map(|it| printer.expr(it));
    imports.chain(types).chain(methods).chain(statements).collect::<Vec<_>>().join("\n")
}

struct Printer<'a>(&'a Module);

impl Printer<'_> {
    fn function(&self, it: &Function) -> String {
        let parameters = it.parameters.iter().map(|it| {
            let stars = if it.kind == ParameterKind::Single { "" } else { "*" };
            format!("{stars}{}", self.slot(&it.name, &it.declared, &it.default))
        });
        let receiver = it.receiver.iter().map(|name| format!("@{name}"));
        let owner = it.owner.as_ref().map_or(String::new(), |owner| format!("{owner}."));
        let returns =
            it.returns.as_ref().map_or(String::new(), |it| format!(" -> {}", declared(it)));
        format!(
            "fn {owner}{}({}){returns} {{{}}}",
            it.name,
            join(receiver.chain(parameters)),
            self.all(&it.body)
        )
    }

    fn slot(&self, name: &str, of_type: &Option<Type>, default: &Option<Expr>) -> String {
        let of_type = of_type.as_ref().map_or(String::new(), |it| format!(": {}", declared(it)));
        format!("{name}{of_type}{}", self.after(" = ", default.as_ref()))
    }

    fn after(&self, word: &str, expr: Option<&Expr>) -> String {
        expr.map_or(String::new(), |expr| format!("{word}{}", self.expr(expr)))
    }

    fn all(&self, exprs: &[Expr]) -> String {
        join(exprs.iter().map(|it| self.expr(it)))
    }

    fn expr(&self, expr: &Expr) -> String {
        use ExprKind::*;
        let show = |it: &Expr| self.expr(it);
        match &expr.kind {
            Nothing => "nil".to_owned(),
            Bool(it) => it.to_string(),
            Number(it) => it.to_string(),
            Text(it) => format!("'{}'", it.as_str().replace('\n', "\\n")),
            Name(it) if it.starts_with('$') => it.trim_end_matches(char::is_numeric).to_owned(),
            Name(it) => it.to_string(),
            Field(of, name) => format!("{}.{name}", show(of)),
            Index(of, key) => format!("{}[{}]", show(of), show(key)),
            Slice { of, from, to } => {
                format!(
                    "{}[{}:{}]",
                    show(of),
                    self.after("", from.as_deref()),
                    self.after("", to.as_deref())
                )
            }
            Call(callee, arguments) => {
                let arguments = arguments.iter().map(|it| match &it.keyword {
                    Some(keyword) => format!("{keyword}={}", show(&it.value)),
                    None => show(&it.value),
                });
                format!("{}({})", show(callee), join(arguments))
            }
            Concat(pieces) => format!("<{}>", self.all(pieces)),
            Binary(operator, left, right) => {
                format!("({} {operator:?} {})", show(left), show(right))
            }
            Not(it) => format!("!{}", show(it)),
            List(items) => format!("[{}]", self.all(items)),
            Spread(it) => format!("...{}", show(it)),
            Record(of_type, entries) => {
                let entries = entries.iter().map(|it| match &it.key {
                    Some(key) => format!("{}: {}", show(key), show(&it.value)),
                    None => show(&it.value),
                });
                format!(
                    "{}#{{{}}}",
                    of_type.as_deref().map(declared).unwrap_or_default(),
                    join(entries)
                )
            }
            Closure(id) => self.function(&self.0.functions[id.0 as usize]),
            Assign { target, value, declared, is_local } => {
                let target = self.slot(&show(target), &declared.as_deref().cloned(), &None);
                format!("{target} {} {}", if *is_local { ":=" } else { "=" }, show(value))
            }
            Branch { condition, then, otherwise } => {
                format!("if {} {} else {}", show(condition), show(then), show(otherwise))
            }
            Loop(it) => {
                let head = [
                    (" key ", &it.key),
                    (" item ", &it.item),
                    (" in ", &it.over),
                    (" while ", &it.condition),
                ];
                let head = head.map(|(word, part)| self.after(word, part.as_ref()));
                format!("loop{} {}", head.concat(), show(&it.body))
            }
            Block(statements) => format!("{{{}}}", self.all(statements)),
            Try(body, handlers) => format!("try {} catch {}", show(body), self.all(handlers)),
            Return(it) => format!("return {}", show(it)),
            Yield(it) => format!("yield {}", show(it)),
            Raise(it) => format!("raise {}", show(it)),
            Other(parts) => format!("?({})", self.all(parts)),
            other => format!("{other:?}").to_lowercase(),
        }
    }
}

fn declared(it: &Type) -> String {
    let path = if it.qualifier.is_empty() {
        it.name.to_string()
    } else {
        format!("{}.{}", it.qualifier, it.name)
    };
    if it.arguments.is_empty() {
        path
    } else {
        format!("{path}<{}>", join(it.arguments.iter().map(declared)))
    }
}

fn join(parts: impl Iterator<Item = String>) -> String {
    parts.collect::<Vec<_>>().join(", ")
}
