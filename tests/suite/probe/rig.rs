//! Sets the test application up under `prefixlint probe`. Hooks are this test binary, run again.

use std::net::TcpListener;
use std::{env, fs, process, thread};

use serde_json::{Value, json};

use super::app::{Api, App, Flaw};
use super::wire;
use crate::common::{Run, Sandbox};

pub struct Rig {
    pub sandbox: Sandbox,
    /// The `probe` section of the config.
    pub settings: Value,
}

impl Rig {
    /// A process for each question, and no server.
    pub fn scripts(flaw: Flaw, api: Api, streams: bool) -> Self {
        let sandbox = Sandbox::new(&[]);
        let app = App { folder: sandbox.path(""), flaw, api, streams };
        sandbox.write("app.json", json!(app).to_string());
        let settings = json!({"ask": command("ask"), "set_fact": command("fact"), "set_role": command("role")});
        Self { sandbox, settings }
    }

    /// A server that takes a moment to start, asked over HTTP.
    pub fn server(flaw: Flaw, api: Api, streams: bool) -> Self {
        let request = |name: &str, field: &str| {
            json!({
                "url": format!("http://127.0.0.1:{{{{port}}}}/{name}"),
                "body": {"tenant": "{{tenant}}", "user": "{{user}}", field: format!("{{{{{field}}}}}")},
            })
        };
        Self::scripts(flaw, api, streams)
            .with("start", command("serve"))
            .with("ask", request("ask", "question"))
            .with("set_fact", request("fact", "fact"))
            .with("set_role", request("role", "role"))
    }

    pub fn with_documents(self) -> Self {
        self.with("set_document", command("document"))
    }

    pub fn with(mut self, key: &str, value: impl Into<Value>) -> Self {
        self.settings[key] = value.into();
        self
    }

    pub fn write_config(&self) {
        self.sandbox.write("prefixlint.yaml", json!({"probe": self.settings}).to_string());
    }

    pub fn run(&self, arguments: &[&str]) -> Run {
        self.write_config();
        self.sandbox.run(&[&["probe"], arguments].concat())
    }

    pub fn json(&self) -> Run {
        self.run(&["--format", "json"])
    }
}

/// The test harness takes the last word for the name of one more test, which matches none.
fn command(hook: &str) -> Value {
    let program = env::current_exe().unwrap();
    json!([program, "--exact", "probe::rig::application", "--ignored", "--nocapture", hook])
}

#[test]
#[ignore = "the entry point of the application that the other tests probe"]
fn application() {
    let Ok(app) = fs::read_to_string("app.json") else { return };
    let app: App = serde_json::from_str(&app).unwrap();
    let base = env::var("ANTHROPIC_BASE_URL").unwrap();
    assert_eq!(env::var("OPENAI_BASE_URL").unwrap(), format!("{base}/v1"));
    let hook = env::args().next_back().unwrap();
    if hook == "serve" {
        thread::sleep(std::time::Duration::from_millis(400));
        let address = format!("127.0.0.1:{}", env::var("PROBE_APP_PORT").unwrap());
        wire::serve(TcpListener::bind(address).unwrap(), |path, body| {
            app.handle(&base, &path[1..], |name| body[name].as_str().unwrap().to_owned())
        });
    }
    let reply = app
        .handle(&base, &hook, |name| env::var(format!("PROBE_{}", name.to_uppercase())).unwrap());
    println!("{}", reply.as_ref().unwrap_or_else(|error| error));
    process::exit(reply.is_err().into());
}
