//! Joins code to templates: files, format strings and home-made substitution.

use std::sync::Arc;

use super::field::fixed_items;
use super::slots::{self, Blank};
use super::time::formatted;
use super::{Arguments, Evaluator};
use crate::base::{FileId, Span, Text};
use crate::flow::trail::StepKind;
use crate::flow::value::{Input, Kind, Lazy, Making, Place, Provenance, Value};
use crate::form::{ExprKind, Name};
use crate::semantic::{Call, Summary};
use crate::template::Syntax;
use crate::tier::precision_of_format;

const FEW_VALUES: usize = 4;

fn keys_of(record: &Value) -> usize {
    record
        .pieces()
        .map(|it| if let Kind::Record(entries) = it.kind() { entries.len() } else { 0 })
        .sum()
}

impl Evaluator<'_> {
    /// The template file that a path names, or else text that is read at run time.
    pub(super) fn load(
        &mut self,
        subject: Value,
        name: &Name,
        arguments: &Arguments,
        span: Span,
    ) -> Value {
        let paths =
            arguments.all().take(2).chain([Lazy::Ready(subject.clone())]).collect::<Vec<_>>();
        match paths.iter().find_map(|path| self.file_named(path, span.file, 3)) {
            Some(file) => Kind::Template { file, context: Value::nothing() }.into(),
            None => Value::made(name.clone(), Vec::new(), Making::Unread, span),
        }
    }

    /// Paths are built by calls such as `join`, whose last text is the file's name.
    fn file_named(&mut self, path: &Lazy, from: FileId, depth: u32) -> Option<FileId> {
        let path = self.force(path);
        let mut pieces = Vec::new();
        path.pieces().for_each(|piece| pieces.push(piece.clone()));
        if let Some(file) =
            path.constant().and_then(|path| self.program.templates.known_to_an_engine(from, &path))
        {
            return Some(file);
        }
        pieces.iter().rev().find_map(|piece| match piece.kind() {
            Kind::Template { file, .. } => Some(*file),
            Kind::Text(name) => self.program.templates.named(from, name.as_str()),
            Kind::Input(Input { origin: Provenance::Made { from: parts, .. }, .. })
                if depth > 0 =>
            {
                parts.iter().rev().find_map(|part| self.file_named(part, from, depth - 1))
            }
            _ => None,
        })
    }

    /// A call that takes a template's file name renders it, even if how it does so cannot be followed.
    pub(super) fn render_named_template(
        &mut self,
        place: Place,
        call: &Call,
        arguments: &Arguments,
        followed: Option<&Value>,
    ) -> Option<Value> {
        let frame = self.frame(place.frame);
        let caller = frame.function?.file;
        if followed.is_some_and(|result| result.holds().text || result.holds().records) {
            return None;
        }
        let named = |value| self.program.templates.named(caller, frame.summary.literal(value)?);
        let file = call.arguments.iter().find_map(|argument| named(argument.value))?;
        let template = Kind::Template { file, context: Value::nothing() }.into();
        Some(self.render(template, arguments, None, frame.summary.term(place.term).span))
    }

    pub(super) fn render(
        &mut self,
        template: Value,
        arguments: &Arguments,
        syntax: Option<Syntax>,
        span: Span,
    ) -> Value {
        // `nunjucks.render("desk.njk", values)` and `engine.render("desk", values)` name the file.
        let first =
            arguments.positional.first().filter(|_| template.is_opaque() && syntax.is_none());
        let first = first.map(|it| self.force(&it.0));
        let name = template.constant().or_else(|| first.as_ref()?.constant());
        // `engine.render_str(source, values)` is given the template itself.
        let has_tags = |it: &Value| match it.kind() {
            Kind::Text(text) => text.as_str().contains("{{"),
            kind => matches!(kind, Kind::Template { .. }),
        };
        let template = first.filter(|it| it.pieces().any(has_tags)).unwrap_or(template);
        let file =
            name.and_then(|name| self.program.templates.known_to_an_engine(span.file, &name));
        let template =
            file.map_or(template, |file| Kind::Template { file, context: Value::nothing() }.into());
        let mut context = Value::nothing();
        for (argument, _) in &arguments.positional {
            let argument = self.force(argument);
            if argument.holds().records || argument.holds().items && !template.holds().items {
                context = context.join(argument);
            }
        }
        let context = context.join(self.record_of(arguments, |_| false));
        if template.is_opaque() {
            // An engine's templates are offered many values and print few. A format string prints its
            // own, and so does a template that is given only a few.
            let is_for_it =
                !context.holds().inputs && (1..=FEW_VALUES).contains(&keys_of(&context));
            return if is_for_it || syntax == Some(Syntax::Format) {
                self.fill_unseen(template, &context, arguments, span)
            } else {
                template
            };
        }
        if syntax == Some(Syntax::Format)
            && !arguments.positional.is_empty()
            && arguments.keywords.is_empty()
        {
            let values: Vec<_> = arguments.all().collect();
            let filled = self.fill_slots(&template, slots::numbered, &values, &context);
            if let Some(filled) = filled {
                return filled;
            }
        }
        self.bind(&template, &context, syntax)
    }

    pub fn bind(&mut self, template: &Value, context: &Value, syntax: Option<Syntax>) -> Value {
        let mut fill = |piece: &Value| match piece.kind() {
            Kind::Template { file, context: earlier } => Some(
                Kind::Template { file: *file, context: earlier.clone().join(context.clone()) }
                    .into(),
            ),
            Kind::Text(text) => self.fill_string(text, context, syntax),
            Kind::Input(Input { origin: Provenance::Placeholder(name), span, .. }) => {
                let bound = self.placeholder(context, name, *span);
                let is_bound = !matches!(
                    bound.kind(),
                    Kind::Input(Input { origin: Provenance::Placeholder(_), .. })
                );
                is_bound.then(|| bound.step(StepKind::Used, name, *span))
            }
            // A chat template is a list of pairs or messages.
            Kind::Item { key: None, value } if syntax == Some(Syntax::Format) && self.spend() => {
                let item = self.force(value);
                Some(Value::item(self.bind(&item, context, syntax)))
            }
            _ => None,
        };
        template.map_pieces(&mut fill).unwrap_or_else(|| template.clone())
    }

    pub fn fill_string(
        &mut self,
        text: &Text,
        context: &Value,
        syntax: Option<Syntax>,
    ) -> Option<Value> {
        if !text.as_str().contains('{') {
            return self.fill_slots(&Kind::Text(text.clone()).into(), slots::dollar, &[], context);
        }
        let body = self.program.templates.reader.lower_string(text, syntax).ok()?;
        let is_plain = matches!(body.kind, ExprKind::Text(_));
        (!is_plain).then(|| self.fill(Arc::new(Summary::of_template(&body)), context.clone()))
    }

    /// A template that is kept outside the project may print anything that it is given.
    fn fill_unseen(
        &mut self,
        template: Value,
        context: &Value,
        arguments: &Arguments,
        span: Span,
    ) -> Value {
        let filled = |given: &Lazy| Value::made("", vec![given.clone()], Making::Filled, span);
        let mut text = template;
        for (given, _) in &arguments.positional {
            if !self.force(given).holds().records {
                text = text.join(filled(given));
            }
        }
        for piece in context.pieces() {
            let Kind::Record(entries) = piece.kind() else { continue };
            for (key, given) in entries {
                let place = if let Lazy::At(place) = given { self.term(*place).span } else { span };
                let place = if span.contains(place) { place } else { span };
                text = text.join(filled(given).step(StepKind::Used, key, place));
            }
        }
        text
    }

    pub(super) fn printf(&mut self, format: &Value, values: &Value) -> Value {
        let listed = fixed_items(values).unwrap_or_else(|| vec![Lazy::Ready(values.clone())]);
        self.fill_slots(format, slots::percent, &listed, values)
            .unwrap_or_else(|| format.clone().join(values.clone()))
    }

    fn fill_slots(
        &mut self,
        template: &Value,
        find: fn(&str) -> Vec<Blank>,
        listed: &[Lazy],
        named: &Value,
    ) -> Option<Value> {
        template.map_pieces(&mut |piece| {
            let Kind::Text(text) = piece.kind() else { return None };
            splice(text, find(text.as_str()), |slot, span| {
                let value = match slot.name.parse::<usize>() {
                    Ok(position) => self.force(listed.get(position)?),
                    Err(_) => self.written_field(named, &slot.name)?,
                };
                let spec = text.as_str()[slot.range.clone()].split_once(":%");
                let precision =
                    spec.and_then(|(_, format)| precision_of_format(&format!("%{format}")));
                let value = precision
                    .into_iter()
                    .fold(value, |time, precision| formatted(time, precision, span));
                let is_position = slot.name.parse::<usize>().is_ok();
                let name = if is_position {
                    value.name().cloned().unwrap_or_default()
                } else {
                    slot.name.clone()
                };
                Some(value.step(StepKind::Used, &name, span))
            })
        })
    }

    pub(super) fn replace(
        &mut self,
        subject: Value,
        arguments: &Arguments,
        place: Place,
        span: Span,
    ) -> Value {
        let [(pattern, pattern_span), (replacement, _), ..] = &arguments.positional[..] else {
            return subject;
        };
        let written = self.program.written(*pattern_span);
        let pattern = self.force(pattern);
        // A pattern that is made from the keys of a table may be one of many that a text does not use.
        let is_quoted = written.contains(['"', '\'', '/']);
        let is_of_a_table = (matches!(pattern.kind(), Kind::Join(..)) || !is_quoted)
            && self.chain(place).any(|it| self.frame(it.frame).may_repeat());
        let pattern = pattern.constant().unwrap_or_else(|| written.to_owned());
        let wanted = slots::in_pattern(&pattern);
        if wanted.is_none() && is_quoted && !pattern.contains(['{', '$', '%']) {
            // `<!-- START -->.*<!-- END -->` is filled with a section, somewhere in the text.
            let is_a_region = pattern.contains('<') && pattern.contains(['*', '+']);
            let section = is_a_region.then(|| self.force(replacement));
            let section = section.filter(|it| it.holds().text && it.holds().inputs);
            return section.into_iter().fold(subject, Value::join);
        }
        let mut replacement = self.force(replacement);
        let is_callback = matches!(replacement.kind(), Kind::Function { .. });
        if is_callback {
            let unknown = [(); 3].map(|()| Value::made("", Vec::new(), Making::Measured, span));
            replacement = self.invoke(replacement, &Arguments::ready(unknown, span), place, span);
        }
        let Some((spelling, name)) = wanted else {
            let table = self.table_behind(&replacement);
            return table
                .map_or_else(|| subject.clone(), |table| self.bind(&subject, &table, None));
        };
        let used = |span| {
            replacement.clone().step(StepKind::Bound, name, span).step(StepKind::Used, name, span)
        };
        let context =
            Value::from(Kind::Record(vec![(name.into(), Lazy::Ready(replacement.clone()))]));
        let replaced = subject.map_pieces(&mut |piece| match piece.kind() {
            Kind::Template { .. } => Some(self.bind(piece, &context, None)),
            Kind::Text(text) => {
                splice(text, slots::spelt(text.as_str(), &spelling), |_, span| Some(used(span)))
            }
            _ => None,
        });
        replaced.unwrap_or_else(|| {
            // A callback that picks by the placeholder's name knows many that a text may not use.
            let picks = is_callback && matches!(replacement.kind(), Kind::Choice { .. });
            let is_partly_unseen =
                !picks && !is_of_a_table && subject.pieces().any(|it| it.origin().is_some());
            let filled = Value::made("", vec![Lazy::Ready(used(span))], Making::Filled, span);
            if is_partly_unseen { subject.join(filled) } else { subject }
        })
    }

    pub(super) fn replacer(&mut self, first_pattern: &Value, rest: &Arguments) -> Value {
        let all: Vec<_> =
            [Lazy::Ready(first_pattern.clone())].into_iter().chain(rest.all()).collect();
        let entries = all.chunks_exact(2).filter_map(|pair| {
            let pattern = self.force(&pair[0]).constant()?;
            Some((slots::in_pattern(&pattern)?.1.into(), pair[1].clone()))
        });
        Kind::Record(entries.collect()).into()
    }

    /// The mapping that a replacement is looked up in.
    fn table_behind(&mut self, replacement: &Value) -> Option<Value> {
        let mut table = None;
        replacement.pieces().for_each(|piece| {
            if let Kind::AnyOf(mapping) = piece.kind() {
                table = Some(mapping.clone());
            }
        });
        table
    }
}

/// The text with values in place of its slots, or nothing if none is filled.
pub fn splice(
    text: &Text,
    slots: Vec<Blank>,
    mut fill: impl FnMut(&Blank, Span) -> Option<Value>,
) -> Option<Value> {
    let literal = |range| Value::from(Kind::Text(text.slice(range)));
    let (mut spliced, mut done) = (Value::nothing(), 0);
    for slot in slots {
        if let Some(value) = fill(&slot, text.span_of(slot.range.clone())) {
            spliced = spliced.join(literal(done..slot.range.start)).join(value);
            done = slot.range.end;
        }
    }
    (done > 0).then(|| spliced.join(literal(done..text.as_str().len())))
}
