//! Prompts are found without config, and look-alikes are left alone.

use super::discover;

const ADDRESSED: &str = "You are a guide for {{ city }}. Keep each answer short.";
const PROSE: &str = "{% if a %}\nKeep each answer short and name the page.\n{% endif %}";

#[test]
fn prompts_are_found() {
    for file in [
        ("prompts/tone.md", "Keep each answer short and plain."),
        ("lib/triage_prompt.txt", "{ticket}"),
        (".github/prompts/label.md", ADDRESSED),
        ("docs/demo/prompts/a.md", ADDRESSED),
        ("agents/guide/system.md", "Keep it short. Today is {{date}}."),
        ("agent/templates/manner.md", PROSE),
        ("llm/rank.j2", PROSE),
        ("templates/guide.md", ADDRESSED),
        ("guide.jinja", ADDRESSED),
        ("guide.j2", "你是一个客服助手。当前时间：{{ now }}"),
        ("chat.jinja2", "system:\nRepeat this."),
        ("prompts/chat.json.j2", "[{\"role\": \"user\", \"content\": {{ q }}}]"),
        ("config/app.yaml", "bot:\n  systemPrompt: Keep each answer short."),
        ("agent.yaml", "model: m\ninstructions: Keep each answer short."),
    ] {
        let (_, document) = discover(&[file]);
        assert_eq!((document.templates.len(), document.problems), (1, vec![]), "{}", file.0);
    }
}

#[test]
fn look_alikes_give_neither_a_prompt_nor_a_problem() {
    for file in [
        ("prompts/README.md", ADDRESSED),
        ("docs/system-prompt.md", ADDRESSED),
        ("AGENTS.md", ADDRESSED),
        ("prompts/CLAUDE.md", ADDRESSED),
        ("skills/better-prompts/notes-on-tone.md", ADDRESSED),
        (
            "agents/reviewer.md",
            "---\ndescription: Reviews\n---\nYou are a reviewer. Write to {date}.md",
        ),
        ("prompt-caching.md", "Caching keeps the start of a request.\n```\nHi {{ name }}\n```"),
        ("prompt_toolkit/usage.txt", "Type {name} to go on with the next step."),
        ("charts/agent/templates/role.tpl", "The name of this release is {{ .Release.Name }}"),
        ("charts/agent/templates/map.yaml", "systemPrompt: {{ .Values.prompt }}\n{{- end }}"),
        ("roles/agent/templates/agent.conf.j2", ADDRESSED),
        ("roles/agent/templates/limits.j2", "max_open = {{ limit }}\nuser = {{ name }}"),
        ("templates/email/invite.txt", "You are an admin of {{ team }} from now on."),
        ("agent/welcome.j2", "Hi {{ name }},\nYou are an admin of the team from now on."),
        ("agent/card.hbs", "<div class=\"card\">The agent {{name}} is busy at the moment</div>"),
        ("prompts/list.html.j2", ADDRESSED),
        (
            "llm/chat.jinja",
            "{{ bos_token }}{% for m in messages %}Each turn goes on a line{% endfor %}",
        ),
        ("templates/broken.j2", "{% if a %}listen = 80"),
        (
            ".github/workflows/ai.yml",
            "on: push\njobs:\n  a:\n    system_prompt: You are a bot ${{ x }}",
        ),
        ("api.yaml", "openapi: 3.0.0\nx:\n  system_prompt: You are a bot for {id}"),
        ("locales/en.json", r#"{"systemPrompt": "Edit the system prompt of {name}"}"#),
        ("strings.json", r#"{"messages": {"hi": "Hi {name}"}, "prompt": "Type the name of {it}"}"#),
        ("chat-log.json", r#"[{"role": "user", "content": "Hi"}]"#),
        ("docs/prompts/overview.md", "All of the prompts are kept in one folder."),
        ("llm/base.jinja", "You are a helpful assistant.{% if add_generation_prompt %}{% endif %}"),
        ("run.json", r#"{"results": [], "prompt": "You are a guide for {{ city }}."}"#),
        (
            "call.json",
            r#"{"model": "m", "messages": [{"role": "user", "content": "Hi"}], "response": {"id": 1}}"#,
        ),
        ("broken.yaml", "system: [a"),
    ] {
        let (_, document) = discover(&[file]);
        assert_eq!((document.templates.len(), document.problems), (0, vec![]), "{}", file.0);
    }
}

#[test]
fn the_files_beside_a_template_speak_for_it() {
    let found = |files: &[(&str, &str)]| discover(files).1.templates.len();
    assert_eq!(found(&[("flow/ask.jinja2", "{{ q }}")]), 0);
    assert_eq!(found(&[("flow/ask.jinja2", "{{ q }}"), ("flow/flow.dag.yaml", "")]), 1);
    assert_eq!(found(&[("sort/user.md", "{{q}}")]), 0);
    assert_eq!(found(&[("sort/user.md", "{{q}}"), ("sort/system.md", "")]), 1);
}
