//! Embeddings that are close for texts with nearly the same words, and far apart for others.

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use rustc_hash::FxHashMap;
use serde_json::{Value, json};
use xxhash_rust::xxh3::xxh3_64;

use super::answer::tokens;

const MOST_DIMENSIONS: u64 = 8192;
const MOST_INPUTS: usize = 2048;

/// The body of the reply. It is written a vector at a time, as a whole batch of numbers would take
/// gigabytes as a [`Value`].
pub fn reply(request: &Value) -> Result<String, &'static str> {
    let model = &request["model"];
    let usual = if model.as_str().is_some_and(|it| it.ends_with("3-large")) { 3072 } else { 1536 };
    let dimensions = request["dimensions"].as_u64().unwrap_or(usual).max(1);
    let texts = texts(&request["input"]);
    if texts.len() > MOST_INPUTS || dimensions > MOST_DIMENSIONS {
        return Err("the stand-in embeds at most 2,048 inputs, in at most 8,192 dimensions");
    }
    let used: usize = texts.iter().map(tokens).sum();
    let usage = json!({"prompt_tokens": used, "total_tokens": used});
    let mut body = format!(r#"{{"object":"list","model":{model},"usage":{usage},"data":["#);
    for (index, text) in texts.iter().enumerate() {
        let vector = embed(text, dimensions as usize);
        let embedding = if request["encoding_format"] == "base64" {
            json!(STANDARD.encode(Vec::from_iter(vector.iter().flat_map(|it| it.to_le_bytes()))))
        } else {
            json!(vector)
        };
        body += if index == 0 { "" } else { "," };
        body += &json!({"object": "embedding", "index": index, "embedding": embedding}).to_string();
    }
    Ok(body + "]}")
}

/// The input is a text or a list of token numbers, or a list of either. Numbers serve as words.
fn texts(input: &Value) -> Vec<String> {
    let text = |one: &Value| one.as_str().map_or_else(|| one.to_string(), str::to_owned);
    match input.as_array() {
        Some(items) if !input[0].is_number() => items.iter().map(text).collect(),
        _ => vec![text(input)],
    }
}

/// The sum of a fixed random direction for each word, at unit length. Long words weigh more, as rare
/// words do in a real model.
fn embed(text: &str, dimensions: usize) -> Vec<f32> {
    let mut weights = FxHashMap::<u64, f32>::default();
    for word in text.to_lowercase().split(|c: char| !c.is_alphanumeric()) {
        *weights.entry(xxh3_64(word.as_bytes())).or_default() += (word.len() as f32).max(1e-6);
    }
    let mut vector = vec![0.0; dimensions];
    for (word, weight) in weights {
        let mut direction = fastrand::Rng::with_seed(word);
        let step = weight.sqrt();
        vector.iter_mut().for_each(|it| *it += if direction.bool() { step } else { -step });
    }
    let length = vector.iter().map(|it| it * it).sum::<f32>().sqrt().max(f32::MIN_POSITIVE);
    vector.into_iter().map(|it| it / length).collect()
}

#[cfg(test)]
pub fn similarity(a: &str, b: &str) -> f32 {
    embed(a, 1536).iter().zip(embed(b, 1536)).map(|(a, b)| a * b).sum()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn case_and_punctuation_change_nothing() {
        assert!(similarity("Where is my order?", "where is my ORDER") > 0.999);
    }

    #[test]
    fn every_shape_of_input_gets_its_vectors() {
        for (input, count) in
            [(json!("a"), 1), (json!(["a", ""]), 2), (json!([1, 2]), 1), (json!([[1], [2]]), 2)]
        {
            let reply =
                reply(&json!({"input": input, "dimensions": 3, "encoding_format": "base64"}));
            let reply: Value = reply.unwrap().parse().unwrap();
            assert_eq!(reply["data"].as_array().unwrap().len(), count);
            assert_eq!(reply["data"][0]["embedding"].as_str().unwrap().len(), 16);
        }
    }
}
