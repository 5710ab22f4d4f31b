//! Tiers from names, labels and literal text.

use prefixlint::model::{Evidence, Precision, Tier};
use prefixlint::tier::{Context, guess, literals};

/// The tier of a guess that could back a warning.
fn sure_tier(name: &str, before: &str, context: Context) -> Option<Tier> {
    guess(name, before, context).filter(|it| it.evidence > Evidence::WeakName).map(|it| it.tier)
}

fn assert_tiers(context: Context, cases: &[(Option<Tier>, &str)]) {
    let mut wrong = Vec::new();
    for &(tier, names) in cases {
        let names = names.split_whitespace();
        wrong.extend(names.filter(|name| sure_tier(name, "", context) != tier));
    }
    assert_eq!(wrong, [""; 0]);
}

#[test]
fn template_names() {
    assert_tiers(
        Context::Template,
        &[
            (Some(Tier::Request), "question user_input userMessage .Input $query search_results"),
            (Some(Tier::Request), "retrieved_faqs customer.question git.status tool_result 问题"),
            (Some(Tier::Request), "relevantMemoriesBlock current_code request_id answer_2"),
            (Some(Tier::History), "chat_history messages previous_messages 历史对话"),
            (Some(Tier::User), "firstName FIRSTNAME customer.orders user.preferences.theme"),
            (Some(Tier::User), "@state.userName cwd SESSION_STARTED_AT user_tools 用户名"),
            (Some(Tier::Tenant), "CompanyName tenant.policy org_guidelines 租户名称"),
            (Some(Tier::Static), "tools tool_descriptions max_results GrepTool.Name current_year"),
            (
                Some(Tier::Static),
                "example.question tool_names.patch user_input_format timeout ctx.output_format",
            ),
            (None, "name language system user memory instructions timezone due_date os"),
            (None, "welcome_message system_prompt has_history bot_name date_range_column"),
            (None, "user_feedback_qa without_screenshots error_code"),
        ],
    );
}

#[test]
fn names_in_code() {
    assert_tiers(
        Context::Code,
        &[
            (Some(Tier::Request), "message_id memories retrieved_chunks iteration current_time"),
            (Some(Tier::Request), "self.step_count get_current_datetime searchMemories"),
            (Some(Tier::User), "session_id user_name sender user_profile cwd load_user_profile"),
            (None, "text content context result prompt message output data name id time"),
            (None, "format_time session_manager event_loop error response_text user_agent"),
            (None, "user_parts askUserResult loop.index iterations"),
            (Some(Tier::User), "self.user.plan userEmail currentUser.team user_context"),
        ],
    );
}

#[test]
fn clocks_have_a_precision() {
    for (name, precision) in [
        ("now", Some(Precision::Second)),
        ("CURRENT_DATETIME", Some(Precision::Second)),
        ("当前时间", Some(Precision::Second)),
        ("time.Date", Some(Precision::Day)),
        ("today", Some(Precision::Day)),
        ("now.year", Some(Precision::Year)),
        ("current_time_zone", None),
        ("time_limit", None),
        ("order.date", None),
        ("created_at", None),
    ] {
        let found = guess(name, "", Context::Template).and_then(|verdict| verdict.clock);
        assert_eq!(found, precision, "{name}");
    }
}

#[test]
fn labels_class_a_name_that_says_nothing() {
    for (before, name, tier) in [
        ("Be brief.\nCustomer: ", "name", Some(Tier::User)),
        ("You are talking to ", "name", Some(Tier::User)),
        ("**Tenant:** ", "x", Some(Tier::Tenant)),
        ("## Search results\n\n", "x", Some(Tier::Request)),
        ("<question>\n", "x", Some(Tier::Request)),
        ("The current time (UTC) is ", "x", Some(Tier::Request)),
        ("当前时间：", "x", Some(Tier::Request)),
        ("</question>\n", "x", None),
        ("Answer this: <question>\n", "x", Some(Tier::Request)),
        ("Write names as @<username>\n", "x", None),
        ("Answer the question ", "x", None),
        ("Opening time: ", "x", None),
        ("This is what you are building right now:\n", "x", None),
        ("User navigation payload: ", "x", None),
        ("<context>\n", "x", None),
        ("Customer: ", "question", Some(Tier::Request)),
    ] {
        assert_eq!(sure_tier(name, before, Context::Template), tier, "{before}");
    }
}

#[test]
fn secrets_are_told_from_their_names_and_switches() {
    let is_secret = |name| guess(name, "", Context::Code).is_some_and(|verdict| verdict.secret);
    assert!(["apiKey", "user.password", "ACCESS_TOKEN"].into_iter().all(is_secret));
    assert!(!["api_key_name", "has_api_key", "max_tokens", "key"].into_iter().any(is_secret));
}

#[test]
fn labelled_literals_are_values() {
    for (text, written) in [
        ("Current time: 2026-10-01T09:00:00Z\n", "2026-10-01T09:00:00Z"),
        ("Today is Monday, March 2, 2026. Be brief.", "Monday, March 2, 2026"),
        ("当前时间：2026-10-01 09:00", "2026-10-01 09:00"),
        (
            "Request ID: 7c9e6679-7425-40de-944b-e07fc1f90ae7",
            "7c9e6679-7425-40de-944b-e07fc1f90ae7",
        ),
        ("User: Jane Doe, plan: Enterprise", "Jane Doe"),
        ("## Examples\nNone.\n## Context\nCustomer name: Ana Silva", "Ana Silva"),
    ] {
        let found: Vec<_> = literals(text).into_iter().map(|it| &text[it.range]).collect();
        assert_eq!(found, [written]);
    }
}

#[test]
fn fixed_facts_and_examples_are_text() {
    for text in [
        "Effective date: 2026-01-01",
        "Write times in the format: 2026-10-01T09:00:00Z",
        "Customer support: help@shop.test",
        "User: How do I pay?",
        "## Examples\n### First\nCurrent time: 2026-10-01T09:00:00Z\nUser: Jane Doe",
        "Here is an example:\n\nUser: Jane Doe",
        "```\nrequest_id: 7c9e6679-7425-40de-944b-e07fc1f90ae7\n```",
        "Request ID: 00000000-0000-0000-0000-000000000000",
    ] {
        assert!(literals(text).is_empty(), "{text}");
    }
}
