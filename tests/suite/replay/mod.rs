//! `prefixlint replay`.

mod anthropic;
mod causes;
mod changes;
mod command;
mod formats;
mod observed;
mod other_providers;
mod prediction;
mod sharing;
mod sizes;

use indicatif::ProgressBar;
use prefixlint::config::Config;
use prefixlint::replay::{self, Options, Source};
use serde_json::{Value, json};

use crate::common::Sandbox;

const START: f64 = 1_790_845_200.0;
/// Its tokens are 1.09 of `o200k_base`'s. It costs $3 a million, and caches from 1,024.
const SONNET: &str = "claude-sonnet-4-6";

/// So many tokens of `o200k_base`, if the word is a common one.
fn words(word: &str, tokens: usize) -> String {
    format!(" {word}").repeat(tokens)
}

/// Instructions of about 13 tokens a line, each line different.
fn handbook(topic: &str, lines: usize) -> String {
    let line =
        |number| format!("Rule {number} on {topic}: answer briefly and cite the handbook.\n");
    (0..lines).map(line).collect()
}

fn text(text: impl Into<String>) -> Value {
    json!({"type": "text", "text": text.into()})
}

fn marked(words: impl Into<String>, ttl: &str) -> Value {
    with(text(words), json!({"cache_control": {"type": "ephemeral", "ttl": ttl}}))
}

fn with(mut object: Value, fields: Value) -> Value {
    object.as_object_mut().unwrap().extend(fields.as_object().unwrap().clone());
    object
}

fn turn(role: &str, content: impl Into<Value>) -> Value {
    json!({"role": role, "content": content.into()})
}

fn claude(system: Vec<Value>, messages: Vec<Value>) -> Value {
    json!({"model": SONNET, "max_tokens": 100, "system": system, "messages": messages})
}

fn chat(model: &str, system: impl Into<Value>, question: impl Into<Value>) -> Value {
    json!({"model": model, "messages": [turn("system", system), turn("user", question)]})
}

/// A record of the plain format.
fn at(seconds: impl Into<f64>, request: Value) -> Value {
    json!({"timestamp": START + seconds.into(), "request": request})
}

fn lines(records: impl IntoIterator<Item = Value>) -> String {
    records.into_iter().map(|record| format!("{record}\n")).collect()
}

/// The JSON report. It is made in this process, so that the tokenizer is loaded once.
fn replay_bytes(log: impl AsRef<[u8]>, config: &str) -> Value {
    let sandbox = Sandbox::new(&[]);
    sandbox.write("log", log);
    let config = Config::parse(config).unwrap();
    let options = Options {
        config: &config.replay,
        model: config.model_choice(None),
        show_values: false,
        progress: ProgressBar::hidden(),
    };
    let summary = replay::replay(&Source::find(&[sandbox.path("log")]).unwrap(), &options).unwrap();
    serde_json::to_value(summary).unwrap()
}

fn replay(records: impl IntoIterator<Item = Value>) -> Value {
    replay_bytes(lines(records), "")
}

/// Read, written and uncached.
fn tokens(usage: &Value) -> [u64; 3] {
    ["read_tokens", "write_tokens", "uncached_tokens"].map(|name| usage[name].as_u64().unwrap())
}

fn simulate(records: impl IntoIterator<Item = Value>) -> [u64; 3] {
    tokens(&replay(records)["simulated"])
}

fn cost(usage: &Value) -> f64 {
    usage["cost_usd"].as_f64().unwrap()
}

#[track_caller]
fn assert_cost(usage: &Value, millionths: f64) {
    assert!((cost(usage) * 1e6 - millionths).abs() < 0.01, "{usage} is not {millionths}e-6");
}

fn rules(report: &Value) -> Vec<&str> {
    report["causes"].as_array().unwrap().iter().map(|it| it["rule"].as_str().unwrap()).collect()
}

fn unavoidable(report: &Value) -> Vec<&str> {
    let causes = report["unavoidable"].as_array().unwrap().iter();
    causes.map(|it| it["rule"].as_str().unwrap()).collect()
}

/// A small generator with a fixed seed.
struct Dice(u64);

impl Dice {
    fn fraction(&mut self) -> f64 {
        self.0 =
            self.0.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1_442_695_040_888_963_407);
        (self.0 >> 11) as f64 / (1_u64 << 53) as f64
    }

    fn below(&mut self, limit: usize) -> usize {
        (self.fraction() * limit as f64) as usize
    }

    fn shuffle<T>(&mut self, items: &mut [T]) {
        (1..items.len()).rev().for_each(|last| items.swap(last, self.below(last + 1)));
    }
}
