//! Model ids, token counts and the price of a request.

use prefixlint::model::{Dialect, Spelling};
use prefixlint::provider::{Fallback, Match, Model, Models, Provider, Write, tokens};

fn model(id: &str) -> Model {
    Models::default().resolve(id, None)
}

fn assert_resolves(written: &str, id: &str, provider: &str, matched: Match) {
    let model = model(written);
    assert_eq!((model.id.as_str(), model.matched), (id, matched), "{written}");
    assert!(
        std::ptr::eq(model.provider, Provider::named(provider).unwrap()),
        "{written}: {model:?}"
    );
}

#[test]
fn ids_resolve_as_people_write_them() {
    for (written, id, provider) in [
        (" Claude Sonnet 4.6 ", "claude-sonnet-4-6", "anthropic"),
        ("claude-sonnet-4-5-20250929", "claude-sonnet-4-5", "anthropic"),
        ("claude-sonnet-4-0", "claude-sonnet-4", "anthropic"),
        ("claude-4.5-haiku", "claude-haiku-4-5", "anthropic"),
        ("vertex_ai/claude-opus-4-1@20250805", "claude-opus-4-1", "anthropic"),
        ("anthropic:messages:claude-3-5-haiku-latest", "claude-3-5-haiku", "anthropic"),
        ("openrouter/anthropic/claude-opus-4.8:beta", "claude-opus-4-8", "anthropic"),
        ("us.anthropic.claude-opus-4-6-v1", "claude-opus-4-6", "bedrock"),
        ("anthropic.claude-3-5-sonnet-20241022-v2:0", "claude-3-5-sonnet", "bedrock-5m"),
        (
            "arn:aws:bedrock:eu-west-1:111122223333:inference-profile/eu.anthropic.claude-sonnet-5",
            "claude-sonnet-5",
            "bedrock",
        ),
        ("us.amazon.nova-2-lite-v1:0", "nova-2-lite", "bedrock-nova"),
        ("gpt-4o-mini-2024-07-18", "gpt-4o-mini", "openai-automatic"),
        ("ft:gpt-4.1:acme::abc123", "gpt-4.1", "openai-automatic"),
        ("openai/o4-mini", "o4-mini", "openai-automatic"),
        ("GPT-5.6-Terra", "gpt-5.6-terra", "openai"),
        ("azure/gpt-5.6", "gpt-5.6", "azure"),
        ("azure_openai:gpt-4o", "gpt-4o", "azure-automatic"),
        ("models/gemini-3.1-pro-preview", "gemini-3.1-pro", "gemini"),
        ("deepseek/deepseek-v4-pro", "deepseek-v4-pro", "deepseek"),
        ("dashscope/qwen4-max", "qwen4-max", "qwen4"),
    ] {
        assert_resolves(written, id, provider, Match::Exact);
    }
}

#[test]
fn an_unknown_model_takes_the_figures_of_its_nearest_relative_and_says_so() {
    for (written, id, provider) in [
        ("claude-opus-9", "claude-opus-5-6", "anthropic"),
        ("claude-3-haiku-20240307", "claude-3-5-haiku", "anthropic"),
        ("sonnet", "claude-sonnet-5-6", "anthropic"),
        ("opus", "claude-opus-5-6", "anthropic"),
        ("gpt-5.7-mini", "gpt-5.6", "openai"),
        ("gpt-3.5-turbo", "gpt-4o", "openai-automatic"),
        ("gpt-oss-120b", "gpt-5.4", "openai-automatic"),
        ("gemini-2.0-flash-001", "gemini-2.5-flash", "gemini"),
        ("hosted_vllm/Qwen/Qwen3-32B", "qwen3.7-max", "vllm"),
    ] {
        assert_resolves(written, id, provider, Match::Family);
        assert!(model(written).assumption().unwrap().contains(id));
        assert!(!model(written).minimum_confirmed);
    }
    assert_resolves("support-prod", "", "generic", Match::Unknown);
    assert_resolves("", "", "generic", Match::Unknown);
}

#[test]
fn the_request_shape_and_the_gateway_decide_the_spelling() {
    let converse = Some(Dialect::BedrockConverse);
    let claude = Models::default().resolve("claude-sonnet-5", converse);
    assert_eq!(claude.spelling(converse), Some(Spelling::CachePoint));
    assert_eq!(claude.spelling(Some(Dialect::Anthropic)), Some(Spelling::CacheControl));
    assert!(model("anthropic/claude-sonnet-4.6").accepts(Spelling::PromptCacheBreakpoint));
    assert!(!model("bedrock/claude-sonnet-4-6").accepts(Spelling::PromptCacheBreakpoint));
    assert!(!model("gpt-5.6").accepts(Spelling::CacheControl));
    assert!(model("openrouter/openai/gpt-5.6").accepts(Spelling::CacheControl));
}

#[test]
fn defaults_without_a_model() {
    let cautious = Model::assumed(None, Fallback::Cautious);
    assert_eq!((cautious.min_tokens, cautious.provider.needs_marker()), (1024, false));
    assert!(Model::assumed(None, Fallback::Priced).id.starts_with("claude-sonnet"));
}

#[test]
fn own_models_start_from_a_known_one() {
    let own = r#"{"Support-Prod": {"like": "gpt-5.6", "provider": "azure", "input_price": 4, "read_price": 1}}"#;
    let model = serde_json::from_str::<Models>(own).unwrap().resolve("support-prod", None);
    assert_eq!(
        (model.provider.name.as_str(), model.input_price, model.read),
        ("Azure OpenAI", 4.0, 0.25)
    );
    let error = serde_json::from_str::<Models>(r#"{"x": {"provider": "azur"}}"#).unwrap_err();
    assert!(error.to_string().contains("use one of anthropic"));
}

#[test]
fn every_listed_model_resolves_to_itself_on_every_host() {
    let data: toml::Table = include_str!("../../rules/models.toml").parse().unwrap();
    let list = |value: &toml::Value| value.as_array().unwrap().clone();
    for group in list(&data["groups"]) {
        for id in list(&group["models"]).iter().flat_map(|row| list(&row["ids"])) {
            let id = id.as_str().unwrap();
            assert_resolves(id, id, group["provider"].as_str().unwrap(), Match::Exact);
            for host in list(&data["hosts"]) {
                assert_eq!(model(&format!("{}:{id}", host["words"][0].as_str().unwrap())).id, id);
            }
        }
    }
}

#[test]
fn each_token_is_billed_once() {
    let (hour, minutes) = (|end| Write { end, price: 2.0 }, |end| Write { end, price: 1.25 });
    // 1,000 read at 0.1, 2,000 written at 2, 500 at 1.25 and 500 plain, at $3 a million.
    let writes = [hour(1000.0), hour(3000.0), minutes(3500.0)];
    let charge = model("claude-sonnet-4-6").charge(4000.0, 1000.0, &writes);
    assert_eq!((charge.read, charge.written, charge.uncached), (1000.0, 2500.0, 500.0));
    assert!((charge.cost_usd - 5225.0 * 3e-6).abs() < 1e-12);
    // A later, longer TTL bills everything before it too.
    let charge = model("gpt-5.6").charge(3000.0, 0.0, &[minutes(2000.0), hour(3000.0)]);
    assert!((charge.cost_usd - 6000.0 * 5e-6).abs() < 1e-12);
}

#[test]
fn automatic_reads_come_in_whole_steps() {
    let reads = [1023, 1024, 1300].map(|matched| model("gpt-4o").automatic_read(matched));
    assert_eq!(reads, [0, 1024, 1280]);
}

#[test]
fn the_estimate_brackets_the_count() {
    let tokenizer = model("gpt-4o").tokenizer;
    for text in [
        "Answer from the handbook alone. If it is silent, say so and offer to open a ticket.\n",
        "## Refunds\n\n- Orders under **$50** need no approval.\n- Escalate `chargeback` cases.\n",
        r#"{"name":"find_order","parameters":{"type":"object","required":["orderId"]}}"#,
        "你是一名客服助手。请只根据手册回答问题，不要编造内容。",
        "あなたはサポート担当者です。手引きにある内容だけを答えてください。",
        "Отвечай только по справочнику и ничего не выдумывай. ",
        "Beantworte Kundenanfragen ausschließlich anhand des Handbuchs. ",
    ] {
        let text = text.repeat(20);
        let (estimate, count) = (tokenizer.estimate(&text), tokens::count(&text));
        assert!((estimate.low..=estimate.high).contains(&count), "{count} {estimate:?} {text}");
    }
}

#[test]
fn counting_in_chunks_changes_nothing_and_survives_long_runs() {
    let text = "Keep the reply short, and cite the handbook.\n\n".repeat(500);
    assert_eq!(
        tokens::count(&text) as usize,
        tiktoken_rs::o200k_base_singleton().count_ordinary(&text)
    );
    assert!(tokens::count(&" ".repeat(2 << 20)) > 0);
}

#[test]
fn bedrock_has_the_hour_only_for_claude_from_4_5() {
    let ttls = |id: &str| {
        Models::default().resolve(id, Some(Dialect::BedrockConverse)).provider.ttls.len()
    };
    let hidden = "arn:aws:bedrock:us-east-1:111122223333:application-inference-profile/abc123";
    for id in [
        "anthropic.claude-opus-4-20250514-v1:0",
        "claude-opus-4-1",
        "us.anthropic.claude-sonnet-4-20250514-v1:0",
        hidden,
    ] {
        assert_eq!(ttls(id), 1, "{id}");
    }
    assert_eq!(ttls("us.anthropic.claude-sonnet-4-5-20250929-v1:0"), 2);
}

#[test]
fn a_tools_json_is_sized_as_the_model_is_shown_it() {
    let json = r#"{"type":"function","function":{"name":"rain","parameters":{"type":"object","properties":{"city":{"type":"string"}}}}}"#;
    let shown = |id| model(id).shown_tool(json, model(id).tokenizer.count(json)).likely;
    assert!(
        shown("gpt-4.1") < tokens::count(json) / 2
            && shown("claude-sonnet-4-6") > tokens::count(json)
    );
    assert_eq!(model("claude-sonnet-4-6").tool_prompt(), 496);
}
