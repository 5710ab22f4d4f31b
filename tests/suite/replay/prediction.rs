//! The planner's predicted cost agrees with the replayed cost of traffic drawn as it assumes.

use std::time::Duration;

use prefixlint::model::{BlockKind, Tier};
use prefixlint::plan::{self, Layout, Mark, Segment, Tools, Traffic};
use prefixlint::provider::{Model, Models, format_ttl};

use super::*;

const STATIC: usize = 2100;
const TENANT: usize = 400;
const QUESTION: usize = 40;
const ANSWER: usize = 160;
const CONVERSATIONS: usize = 400;
const MOST_TURNS: usize = 6;
const WORDS: [&str; 8] = ["cat", "dog", "fox", "cow", "pig", "hen", "bee", "ant"];

/// So many tokens that spell a number, and so differ from those for any other.
fn unique(number: usize, tokens: usize) -> String {
    let digits = (0..5).map(|place| words(WORDS[number >> (3 * place) & 7], 1));
    digits.collect::<String>() + &words("day", tokens - 5)
}

fn layout(model: &Model, turns: usize) -> Layout {
    let message = model.framing.around(BlockKind::Text, true, 0);
    let segment = |tier, tokens: usize| {
        let framing = match tier {
            Tier::Static => message,
            Tier::History => 2 * message,
            Tier::Request => message + model.framing.reply,
            _ => 0,
        };
        Segment::new(tier, model.tokenizer.scale(tokens as u32 + framing).likely)
    };
    let history = (turns > 1).then(|| segment(Tier::History, QUESTION + ANSWER));
    let question = Segment { kept: turns > 1, ..segment(Tier::Request, QUESTION) };
    let shared = [segment(Tier::Static, STATIC), segment(Tier::Tenant, TENANT)];
    Layout::new(shared.into_iter().chain(history).chain([question]).collect())
}

/// The request of one turn, with the plan's breakpoints in the provider's own spelling.
fn request(
    model: &Model,
    (layout, marks): (&Layout, &[Mark]),
    tenant: usize,
    conversation: usize,
    turn_number: usize,
) -> Value {
    let is_openai = model.written.starts_with("gpt");
    let block =
        |words: String, segment: usize| match marks.iter().find(|mark| mark.after == segment) {
            Some(_) if is_openai && segment < 2 => {
                with(text(words), json!({"prompt_cache_breakpoint": {"mode": "explicit"}}))
            }
            Some(mark) if !is_openai => marked(words, &format_ttl(mark.ttl)),
            _ => text(words),
        };
    let system = vec![block(words("sun", STATIC), 0), block(unique(tenant, TENANT), 1)];
    let mut messages = vec![turn("system", system)];
    let oldest = layout.window.map_or(0, |held| turn_number.saturating_sub(held as usize));
    for number in oldest..=turn_number {
        let id = 64 + (conversation * MOST_TURNS + number) * 2;
        let segment = if number == turn_number { 3 } else { usize::MAX };
        messages.push(turn("user", vec![block(unique(id, QUESTION), segment)]));
        messages.extend((number < turn_number).then(|| turn("assistant", unique(id + 1, ANSWER))));
    }
    let mode = if marks.iter().any(|mark| mark.after >= 2) { "implicit" } else { "explicit" };
    let request = json!({"model": model.written, "messages": messages, "prompt_cache_options": {"mode": mode}, "thinking": {"type": "disabled"}});
    let name = format!("t{}", conversation * MOST_TURNS + turn_number);
    match (layout.tools, is_openai) {
        (Tools::Picked, true) => {
            with(request, json!({"tools": [{"type": "function", "function": {"name": name}}]}))
        }
        (Tools::Picked, false) => {
            with(request, json!({"tools": [{"name": name, "input_schema": {}}]}))
        }
        _ => request,
    }
}

/// Holds the cost within 3%, and the share of tokens that is read within 3 points.
fn compare(id: &str, requests_per_hour: f64, turns: usize, window: Option<u32>, tools: Tools) {
    let model = Models::default().resolve(id, None);
    let traffic = Traffic {
        requests_per_hour,
        tenants: 4.0,
        turns_per_conversation: Some(turns as f64),
        ..Traffic::default()
    };
    let steady = layout(&model, turns);
    let marks = plan::choose(&steady, &model, Some(&traffic), None);
    let layout = Layout { window, tools, ..steady };
    let predicted = plan::predict(&layout, &marks, &model, &traffic);

    let (mut dice, mut start, mut log) = (Dice(11), Duration::ZERO, Vec::new());
    for conversation in 0..CONVERSATIONS * 3 / turns {
        let mean_gap = Duration::from_secs(3600).mul_f64(turns as f64 / requests_per_hour);
        start += mean_gap.mul_f64(-(1.0 - dice.fraction()).ln());
        let tenant = dice.below(4);
        log.extend((0..turns).map(|number| {
            let time = start.as_secs_f64() + number as f64 * traffic.seconds_between_turns;
            at(time, request(&model, (&layout, &marks), tenant, conversation, number))
        }));
    }
    // A plan prices traffic that has settled, and a replay starts cold.
    let report = replay(log);
    let settled = report["timeline"]["periods"].as_array().unwrap().iter().skip(3);
    let sum = |field: &str| -> f64 {
        settled.clone().map(|period| period.pointer(field).unwrap().as_f64().unwrap()).sum()
    };
    let replayed = sum("/simulated/cost_usd") / sum("/requests");
    let case = format!("{id}, {turns} turns, window {window:?}, {tools:?}");
    // The layout leaves out the tools' own tokens.
    let is_as_dear = tools != Tools::Same || (predicted.cost_usd / replayed - 1.0).abs() < 0.03;
    assert!(is_as_dear, "{case}: {predicted:?}, {replayed}");

    let read = sum("/simulated/read_tokens");
    let share = read / (read + sum("/simulated/write_tokens") + sum("/simulated/uncached_tokens"));
    let promised = predicted.read / (predicted.read + predicted.written + predicted.uncached);
    assert!((promised - share).abs() < 0.03, "{case}: promised {promised}, read {share}");
}

fn compare_all(id: &str) {
    compare(id, 30.0, 1, None, Tools::Same);
    compare(id, 120.0, 3, None, Tools::Same);
    compare(id, 120.0, MOST_TURNS, Some(2), Tools::Same);
    compare(id, 120.0, 3, None, Tools::Picked);
}

#[test]
fn with_markers() {
    compare_all(SONNET);
}

#[test]
fn with_an_automatic_breakpoint() {
    compare_all("gpt-5.6");
}

#[test]
fn with_automatic_prefixes() {
    compare_all("gpt-4.1");
}

#[test]
fn with_whole_units() {
    compare_all("deepseek-flash");
}
