//! What each kind of file gives: its prompts, with their roles, extents and models.

use super::{body, problem, prompts};

#[track_caller]
fn assert_reads(path: &str, source: &str, expected: &[&str]) {
    assert_eq!(prompts(&[(path, source)]), expected);
}

#[test]
fn a_name_gives_the_role() {
    for (path, expected) in [
        ("prompts/search_system.tmpl", "System Piece"),
        ("prompts/SystemPrompt.MD", "System Piece"),
        ("prompts/system/persona_v2.md", "System Piece"),
        ("prompts/system_message_suffix.j2", "System Tail"),
        ("prompts/search_user.md.j2", "User Piece"),
        ("prompts/user_profile.j2", "Unstated Piece"),
        ("prompts/developer/plan.j2", "Unstated Piece"),
        ("prompts/merge.msg.md", "User Piece"),
        ("prompts/file_system.j2", "Unstated Piece"),
        ("prompts/system_info.j2", "Unstated Piece"),
    ] {
        assert_reads(path, "{{ a }}", &[&format!("{expected}: «a»")]);
    }
}

#[test]
fn role_lines_split_messages_inside_loops_too() {
    let source = "# system:\nBe kind.\n{% for t in turns %}\n{{ t.role }}:\n{{ t.text }}\n{% endfor %}\nUser:\nuser: {{ q }}";
    assert_eq!(
        body(&[("chat.jinja2", source)]),
        "«role system»Be kind.\n«for t in turns»\n«role t.role»«t.text»\n«end»\n«role user»user: «q»"
    );
}

#[test]
fn role_lines_may_come_from_the_parent() {
    let child = ("prompts/a.j2", "{% extends 'b.j2' %}{% block q %}{{ q }}{% endblock %}");
    let parent = ("prompts/b.j2", "system:\nHi\nuser:\n{% block q %}{% endblock %}");
    assert_eq!(body(&[child, parent]), "«include»«role system»Hi\n«role user»«q»«end»");
}

#[test]
fn langfuse_has_a_placeholder_for_history() {
    let json = r#"{"config": {"model": "m"}, "prompt": [{"role": "system", "content": "{{org}}"}, {"type": "placeholder", "name": "past"}]}"#;
    assert_reads(
        "a.json",
        json,
        &["prompt Unstated Messages m: [{role: 'system', content: org}, '«history past»']"],
    );
}

#[test]
fn role_lines_in_an_example_are_text() {
    let source = "Reply like this.\nUser:\nHi\nAssistant:\nHello {{ name }}";
    assert_eq!(body(&[("prompts/system.j2", source)]), source.replace("{{ name }}", "«name»"));
}

#[test]
fn banks_marks_a_value_and_drops_stray_text() {
    let source =
        "stray{% chat role=\"user\" %}{{ book | cache_control(\"ephemeral\") }}?{% endchat %}";
    assert_eq!(body(&[("ask.jinja", source)]), "«role user»«book»«breakpoint»?");
}

#[test]
fn prompty() {
    let first = "---\nmodel:\n  configuration: {azure_deployment: gpt-4o}\n---\nsystem:\nHi\n![thread]\nuser:\n{{q}}";
    assert_reads(
        "a.prompty",
        first,
        &["System Messages gpt-4o: «role system»Hi\n«history thread»«role user»«q»"],
    );
    let second = "---\nmodel: {id: \"${env:MODEL}\"}\ninputs:\n- {name: past, kind: thread}\ntools: [{name: find}]\n---\nHi {{past}}\nuser[name=\"a\"]:\n{{q}}";
    assert_reads(
        "a.prompty",
        second,
        &[
            "System Messages: {tools: [{name: 'find'}], messages: 'Hi «history past»\n«role user»«q»'}",
        ],
    );
    assert_reads("a.prompty", "---\nmodel: {apiType: embedding}\n---\n{{text}}", &[]);
}

#[test]
fn dotprompt() {
    let source = "# Licence\n---\nmodel: googleai/gemini-2.5-flash\n---\n{{role \"system\"}}Hi{{history}}{{role \"user\"}}{{media url=photo}}";
    assert_reads(
        "a.prompt",
        source,
        &[
            "User Messages googleai/gemini-2.5-flash: «role system»Hi«history history»«role user»«photo»",
        ],
    );
    let headed = "# instruction\nBe {{ tone }}.\n# input\n{% if q %}{{ q }}{% endif %}";
    assert_eq!(body(&[("a.prompt", headed)]), "«role system»Be «tone».\n«role user»«if q»«q»«end»");
}

#[test]
fn baml_shares_clients_and_template_strings() {
    let function = r##"
        class Ticket { prompt string @description(#"not a prompt"#) }
        // function Old() -> string { prompt #"gone"# }
        function Sort(prompt: string) -> Ticket {
          client Main
          prompt #"{{ _.role("system", cache_control={"type": "ephemeral", "ttl": "1h"}) }}{{ Rules(plan) }}{{ _.role("user") }}{{ prompt }}"#
        }
        test One { functions [Sort] args { prompt #"{{ x }}"# } }"##;
    let shared = r##"
        client<llm> Main { provider anthropic options { model "claude-sonnet-4-6" allowed_role_metadata "all" } }
        template_string Rules(tier: string) #"For {{ tier }}."#"##;
    assert_eq!(
        prompts(&[("baml_src/sort/a.baml", function), ("baml_src/shared.baml", shared)]),
        [
            "Sort System Messages claude-sonnet-4-6: «role system»«include tier=plan»For «tier».«end»«breakpoint 3600s»«role user»«prompt»"
        ]
    );
    let unaware = shared.replace("allowed_role_metadata", "other");
    assert!(!body(&[("a.baml", function), ("b.baml", &unaware)]).contains("«breakpoint"));
}

#[test]
fn github_models() {
    let source = "name: a\nmodel: openai/gpt-4o\nmessages:\n- {role: user, content: 'Sort {{input}}'}\ntestData: [{input: x}]";
    assert_reads(
        "a.prompt.yml",
        source,
        &[
            "Unstated Messages openai/gpt-4o: {name: 'a', model: 'openai/gpt-4o', messages: [{role: 'user', content: 'Sort «input»'}]}",
        ],
    );
}

#[test]
fn promptfoo_files_are_valid_only_once_rendered() {
    let json = r#"[{% for m in past %}{"role": "{{ m["role"] }}", "content": {{ m.text | dump }}},{% endfor %} {"role": "user", "content": "Hi"}]"#;
    assert_eq!(
        body(&[("chat.json", json)]),
        "[...«for m in past»[{role: m.role, content: m.text.dump()}]«end», {role: 'user', content: 'Hi'}]"
    );
    let yaml = "- role: system\n  content: {{ rules }} apply\n- role: user\n  content: {{q}}";
    assert_eq!(
        body(&[("chat.yaml", yaml)]),
        "[{role: 'system', content: '«rules» apply'}, {role: 'user', content: q}]"
    );
    let variants =
        [("eval/prompts.txt", "A {{x}}\n---\nB {{x}}"), ("eval/promptfooconfig.yaml", "")];
    assert_eq!(prompts(&variants), ["Unstated Piece: A «x»", "Unstated Piece: B «x»"]);
}

#[test]
fn request_bodies_are_whole() {
    for request in [
        r#"{"model": "m", "system": "S", "messages": [{"role": "user", "content": "Q"}]}"#,
        r#"{"model": "m", "instructions": "S", "input": "Q"}"#,
        r#"{"modelId": "m", "messages": [{"role": "user", "content": [{"text": "Q"}]}]}"#,
        r#"{"model": "m", "contents": [{"parts": [{"text": "Q"}]}]}"#,
    ] {
        let found = prompts(&[("body.json", request)]);
        assert!(found[0].starts_with("Unstated Whole m: {"), "{found:?}");
    }
}

#[test]
fn a_state_machine_nests_its_request() {
    let source = r#"{"States": {"Ask": {"Body": {"anthropic_version": "v", "messages": [{"role": "user", "content.$": "States.Format('On {}', $.topic)"}]}}}}"#;
    assert_reads(
        "a.asl.json",
        source,
        &[
            "States.Ask.Body Unstated Whole: {anthropic_version: 'v', messages: [{role: 'user', content: 'On «topic»'}]}",
        ],
    );
}

#[test]
fn sibling_keys_form_one_request() {
    let yaml = "SORT_USER_PROMPT: '{q}'\nSORT_SYSTEM_PROMPT: Sort it for {org}, as {{json}}.\ntitle_prompt: Name {text}\nlabel: Two words";
    assert_reads(
        "prompts.yaml",
        yaml,
        &[
            "SORT_SYSTEM_PROMPT Unstated Messages: «role system»Sort it for «org», as {json}.«role user»«q»",
            "title_prompt Unstated Piece: Name «text»",
        ],
    );
    let toml = "[review]\nmodel = 'gpt-5'\nsystem = \"\"\"You are a reviewer of {{ repo }}.\"\"\"\nuser = '{{ diff }}'";
    assert_reads(
        "settings.toml",
        toml,
        &[
            "review.system Unstated Messages gpt-5: «role system»You are a reviewer of «repo».«role user»«diff»",
        ],
    );
}

#[test]
fn a_system_prompt_may_be_a_list_of_lines() {
    let json = r#"{"systemPrompt": ["Keep each answer short.", "Today is {date}."]}"#;
    assert_reads(
        "bot.json",
        json,
        &["systemPrompt System Piece: Keep each answer short.\nToday is «date»."],
    );
}

#[test]
fn yaml_aliases_and_merges_are_followed() {
    let yaml =
        "base: &base\n  model: m\nbot:\n  <<: *base\n  system_prompt: Be brief and very kind.";
    assert_reads("bots.yaml", yaml, &["bot.system_prompt System Piece m: Be brief and very kind."]);
}

#[test]
fn crewai_sends_the_backstory_before_the_goal() {
    let yaml = "scout:\n  role: 'R {topic} '\n  goal: G\n  backstory: 'B '\nfind:\n  description: 'D {year} '\n  expected_output: E";
    assert_reads(
        "crew.yaml",
        yaml,
        &["scout System Piece: R «topic» B G", "find User Piece: D «year» E"],
    );
}

#[test]
fn semantic_kernel_names_its_syntax() {
    let yaml = "template_format: liquid\nexecution_settings: {default: {model_id: m}}\ntemplate: <message role=\"system\">Hi</message>{% for t in past %}<message role=\"{{t.role}}\">{{t.text}}</message>{% endfor %}";
    assert_reads(
        "chat.yaml",
        yaml,
        &["Unstated Messages m: «role system»Hi«for t in past»«role t.role»«t.text»«end»"],
    );
    assert_eq!(body(&[("Chat/skprompt.txt", "{{time.now}} {{$q}}")]), "«time.now()» «q»");
}

#[test]
fn langchain() {
    let few_shot = r#"{"_type": "few_shot", "suffix": " {word}", "prefix": "Flip: ", "examples": [{"in": "up"}], "input_variables": ["word"]}"#;
    assert_eq!(body(&[("a.json", few_shot)]), "Flip: up «word»");
    let chat = r#"{"lc": 1, "id": ["ChatPromptTemplate"], "kwargs": {"messages": [
        {"id": ["SystemMessagePromptTemplate"], "kwargs": {"prompt": {"kwargs": {"template": "For {org}"}}}},
        {"id": ["MessagesPlaceholder"], "kwargs": {"variable_name": "past"}}]}}"#;
    assert_eq!(body(&[("a.json", chat)]), "«role system»For «org»«history past»");
}

#[test]
fn dify() {
    let yaml = "app: {mode: workflow}\nworkflow:\n  graph:\n    nodes:\n    - data:\n        title: Ask\n        model: {name: m}\n        prompt_template:\n        - {role: system, text: '<cache>Hi</cache>{{#17.topic#}}'}\n        - {role: user, text: '{{#sys.query#}}'}";
    assert_reads(
        "app.yml",
        yaml,
        &[
            "Ask Unstated Messages m: «role system»<cache>Hi«breakpoint»«topic»«role user»«sys.query»",
        ],
    );
}

#[test]
fn n8n_evaluates_only_strings_that_start_with_an_equals_sign() {
    let json = r#"{"connections": {"Model": {"ai_languageModel": [[{"node": "Agent"}]]}}, "nodes": [
        {"name": "Model", "type": "@n8n/n8n-nodes-langchain.lmChatOpenAi", "parameters": {"model": "m"}},
        {"name": "Agent", "type": "@n8n/n8n-nodes-langchain.agent", "parameters": {"text": "{{ x }}", "options": {"systemMessage": "=At {{ $now.toISO() }}"}}}]}"#;
    assert_reads(
        "flow.json",
        json,
        &["Agent Unstated Messages m: «role system»At «now.toISO()»«role user»{{ x }}"],
    );
}

#[test]
fn poml() {
    let source = "<poml><!-- {{ a }} --><SystemMessage>1 < 2<p for=\"d in docs\" if=\"!d.old\">{{ d.text }}</p></SystemMessage><conversation messages=\"{{ past }}\"/><human-msg>{{ q }}</poml>";
    assert_eq!(
        body(&[("a.poml", source)]),
        "«role system»1 < 2«for d in docs»«if not d.old»«d.text»«end»«end»«history past»«role human»«q»"
    );
}

#[test]
fn the_config_outranks_every_guess() {
    let config = "templates:\n- {path: 'texts/*', syntax: dollar, role: system}\n- {path: '**/old*', prompt: false}";
    assert_eq!(
        prompts(&[("texts/a.cfg", "$org {b}"), ("prefixlint.yaml", config)]),
        ["System Piece: «org» {b}"]
    );
    assert!(prompts(&[("prompts/old.j2", "{{ a }}"), ("prefixlint.yaml", config)]).is_empty());
}

#[test]
fn the_config_joins_files_into_one_request() {
    let config = ("prefixlint.yaml", "requests:\n- {files: [a.md, b.md, user.md], model: m}");
    let [a, b, user] = [("a.md", "A"), ("b.md", "{{org}}"), ("user.md", "{q}")];
    assert_eq!(
        prompts(&[a, b, user, config]),
        [
            "Unstated Messages m: «role system»«include»A«end»«include»«org»«end»«role user»«include»«q»«end»"
        ]
    );
    assert!(prompts(&[b, a, user, config]).is_empty());
    assert_eq!(
        problem(&[a, b, config]),
        "a.md:1:1: `requests` in the config lists `user.md`, which is not in the project"
    );
}

#[test]
fn promptfoo_names_its_model_under_providers() {
    let id = "anthropic:messages:claude-sonnet-4-6";
    let spellings = [
        id.to_owned(),
        format!("['file://own.py', echo, '{id}', 'openai:gpt-4o']"),
        format!("[{{label: A, id: '{id}'}}]"),
        format!("[{{'{id}': {{config: {{}}}}}}]"),
    ];
    for providers in spellings {
        let config =
            format!("prompts:\n- Turn this into French, {{{{text}}}}\nproviders: {providers}");
        let (project, document) = super::discover(&[("promptfooconfig.yaml", &config)]);
        let model = document.templates[0].model.as_deref().unwrap();
        assert_eq!(project.config.models.resolve(model, None).id, "claude-sonnet-4-6");
    }
}
