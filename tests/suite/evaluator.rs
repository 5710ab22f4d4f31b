//! Code that could make the evaluator loop, double or give up.

use crate::common::{Sandbox, with_filler};

const IMPORT: &str = "from datetime import datetime\n";

/// The lines of the timestamp warnings in one file.
fn clocks(path: &str, source: &str) -> Vec<u64> {
    let report =
        Sandbox::new(&[(path, &with_filler(source))]).run(&["check", "--format", "json"]).json();
    let findings = report["findings"].as_array().unwrap().iter();
    let clocks =
        findings.filter(|it| it["rule"] == "timestamp-in-prefix" && it["severity"] != "note");
    clocks.map(|finding| finding["line"].as_u64().unwrap()).collect()
}

/// The clock is found at this line, and nothing is cut short.
fn assert_checked_in_full(source: &str, line: u64) {
    assert_eq!(clocks("agent.py", source), [line]);
    let report = Sandbox::new(&[("agent.py", source)]).run(&["check", "--format", "json"]).json();
    assert!(report["skipped"].as_array().unwrap().is_empty(), "{:#}", report["skipped"]);
}

fn builder(step: impl Fn(usize) -> String, steps: usize) -> String {
    let body: String = (0..steps).map(step).collect();
    format!(
        "{IMPORT}def system_prompt(on):\n    text = f'It is {{datetime.now()}}.'\n{body}    return text\n"
    )
}

#[test]
fn a_clock_is_found_behind_any_number_of_branches() {
    let steps: [fn(usize) -> String; 4] = [
        |n| format!("    if on[{n}]:\n        text += 'Rule {n} holds.'\n"),
        |n| format!("    if on[{n}]:\n        text = f'Before {n} {{text}} after it.'\n"),
        |n| {
            format!(
                "    if on[{n}]:\n        text = text.replace('<<RULE{n}>>', 'a rule') + ' <<RULE{n}>>'\n"
            )
        },
        |_| "    text = text + text\n".to_owned(),
    ];
    for step in steps {
        assert_eq!(clocks("agent.py", &builder(step, 200)), [3]);
    }
}

#[test]
fn recursion_and_cycles_end() {
    let source = "\
def first(n): return second(n) + f'It is {datetime.now()}.'
def second(n): return first(n - 1) + LEFT
LEFT = RIGHT + 'Left text.'
RIGHT = LEFT
class Loop(Loop):
    def system_prompt(self):
        self.text = self.text + self.system_prompt()
        return first(3) + self.text + self.missing()
";
    assert_eq!(clocks("agent.py", &format!("{IMPORT}{source}")), [2]);
}

#[test]
fn what_is_too_much_to_follow_keeps_its_facts_and_is_listed() {
    let level = |n: usize| {
        format!(
            "def part{n}():\n    return '{}'{}\n",
            "Some text. ".repeat(20),
            format!(" + part{}()", n + 1).repeat(6)
        )
    };
    let levels: String = (0..9).map(level).collect();
    let source = format!(
        "{IMPORT}def system_prompt():\n    return part0() + f'It is {{datetime.now()}}.'\n{levels}"
    );
    assert_eq!(clocks("agent.py", &source), [3]);
    let report = Sandbox::new(&[("agent.py", &source)]).run(&["check", "--format", "json"]).json();
    assert!(report["skipped"][0]["reason"].as_str().unwrap().contains("too much to follow"));
}

#[test]
fn turns_that_every_branch_wraps_again_are_checked_in_full() {
    let wrap = |n: usize| {
        format!(
            "    turns = [{{'role': 'user', 'content': turns}}] if on[{n}] else [{{'role': 'assistant', 'content': turns}}]\n"
        )
    };
    let source = format!(
        "{IMPORT}def reply(client, on, turns):
    rules = {{'role': 'system', 'content': f'It is {{datetime.now()}}. [... 1500 tokens of instructions ...]'}}
{}    return client.chat.completions.create(model='gpt-5.5', messages=[rules, *turns])
",
        String::from_iter((0..30).map(wrap))
    );
    assert_checked_in_full(&source, 3);
}

const STAMPED: &str = "f'It is {datetime.now()}.'";

#[test]
fn small_helpers_that_call_each_other_do_not_multiply() {
    let level = |n: usize| {
        format!("def label{n}(it):\n    return '-'{}\n", format!(" + label{}(it)", n + 1).repeat(6))
    };
    let levels: String = (0..9).map(level).collect();
    let source =
        format!("{IMPORT}def system_prompt(it):\n    return {STAMPED} + label0(it)\n{levels}");
    assert_checked_in_full(&source, 3);
}

#[test]
fn a_helper_that_is_read_often_still_shows_a_clock() {
    let lines: String = (0..40).map(|n| format!(" + line(it.rule{n})")).collect();
    let source = format!(
        "{IMPORT}def clean(it): return it.strip()
def line(it): return '- ' + clean(it)
def system_prompt(it): return 'The rules: '{lines} + line(datetime.now().isoformat())
"
    );
    assert_eq!(clocks("agent.py", &source).len(), 1);
}

#[test]
fn nested_loops_over_fixed_lists_do_not_multiply() {
    let names = String::from_iter((0..30).map(|n| format!("'name{n}', ")));
    let source = format!(
        "{IMPORT}NAMES = [{names}]
def system_prompt():
    text = {STAMPED}
    return text + ''.join(f'{{a}} {{b}} {{c}} {{d}}' for a in NAMES for b in NAMES for c in NAMES for d in NAMES)
"
    );
    assert_checked_in_full(&source, 4);
}

#[test]
fn a_list_that_is_rebuilt_on_every_path_is_searched_for_an_order_once() {
    let step = |n: usize| format!("    rows = tidy(rows + [a]) if on[{n}] else pad(rows + [b])\n");
    let source = format!(
        "{IMPORT}def system_prompt(on, a, b):
    text, rows = {STAMPED}, [a]
{}    return text + ''.join(f'- {{row}}' for row in rows)
",
        String::from_iter((0..30).map(step))
    );
    assert_checked_in_full(&source, 3);
}

#[test]
fn a_method_of_a_subclass_reads_the_fields_of_that_subclass() {
    let source = "\
class Agent:
    def head(self): return 'You are a guide.'
    def system_prompt(self): return self.head() + '[... 1500 tokens of instructions ...]'
class Timed(Agent):
    def start_turn(self): self.mark = datetime.now()
    def head(self): return f'Noted: {self.mark}.'
";
    assert_eq!(clocks("agent.py", &format!("{IMPORT}{source}")), [7]);
}

#[test]
fn every_placeholder_of_a_long_template_is_read() {
    let template =
        format!("{}{{{{ current_time }}}}\nYou are a guide.", "Rule {{ limit }}.\n".repeat(20_000));
    assert_eq!(clocks("prompts/system.j2", &template), [20_001]);
}

#[test]
fn the_fields_of_a_bound_variable_are_one_cause() {
    let template = "{{ customer.name | default('you') }}\n{{ customer.plan | default('free') }}\n[... 300 tokens of instructions ...]";
    let code = "def system_prompt(env, customer):\n    return env.get_template('system.j2').render(customer=customer or {})";
    let sandbox =
        Sandbox::new(&[("prompts/system.j2", &with_filler(template)), ("agent.py", code)]);
    let report = sandbox.run(&["check", "--format", "json"]).json();
    let [finding] = &report["findings"].as_array().unwrap()[..] else { panic!("{report:#}") };
    assert!(finding["message"].as_str().unwrap().starts_with("`customer.name`"), "{finding:#}");
}
