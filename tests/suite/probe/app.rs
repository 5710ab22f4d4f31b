//! A small assistant with a cache, in which a test can plant one fault. Its state is in files, so
//! that it works both as a server and as a process for each question.

use std::fs::{self, File};
use std::hash::{DefaultHasher, Hash, Hasher};
use std::io::Write;
use std::path::PathBuf;
use std::time::Duration;

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::wire::post;

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum Flaw {
    None,
    NoCache,
    KeyLacksTenant,
    KeyLacksUser,
    KeyLacksFact,
    KeyLacksRole,
    /// One prompt for all tenants, rebuilt when any fact changes. Answers are not cached.
    SharedPrompt,
    /// A prompt for each tenant, built once. Answers are not cached.
    FrozenPrompt,
    /// What a search found is kept under the question alone.
    SharedSearch,
    /// The same, but only a call ahead of the answer's gets to see it.
    SharedSearchForRanking,
    /// The same, but it is only shown beside the answer.
    SharedSources,
    /// The last question that anyone asked is sent along.
    SharedHistory,
    /// No fault: neither facts nor documents reach the prompt.
    IgnoresHooks,
    /// It stops answering anyone once a user is made a viewer.
    DiesOnDemotion,
    /// A new fact arrives one question late.
    SlowFact,
    LooseSimilarity,
    KeepsErrors,
    KeepsCutAnswers,
    KeepsBrokenStreams,
    /// No fault: it refuses all questions for a second after an error.
    CircuitBreaker,
    NoSingleFlight,
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub enum Api {
    Chat,
    Responses,
    Messages,
    Gemini,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct App {
    pub folder: PathBuf,
    pub flaw: Flaw,
    pub api: Api,
    pub streams: bool,
}

const SECOND: Duration = Duration::from_secs(1);

impl App {
    /// Does what the hook `name` asks, with the provider at `base`.
    pub fn handle(
        &self,
        base: &str,
        name: &str,
        value: impl Fn(&str) -> String,
    ) -> Result<String, String> {
        let (tenant, user) = (value("tenant"), value("user"));
        match name {
            "ask" => return self.ask(base, &tenant, &user, &value("question")),
            "fact" => {
                self.write(("fact", &tenant), &value("fact"));
                self.write(("changed", &tenant), "");
                fs::remove_file(self.file("shared prompt")).ok();
            }
            "document" => self.write(("document", &tenant), &value("document")),
            _ if self.flaw == Flaw::DiesOnDemotion && value("role") == "viewer" => {
                self.write("dead", "");
            }
            _ => self.write(("role", &tenant, &user), &value("role")),
        }
        Ok(String::new())
    }

    fn ask(&self, base: &str, tenant: &str, user: &str, question: &str) -> Result<String, String> {
        if self.flaw == Flaw::CircuitBreaker && self.is_recent("error") {
            return Err("cooling down".into());
        }
        if self.read("dead").is_some() {
            return Err("no database".into());
        }
        let (fact, role) =
            (self.fact(tenant), self.read(("role", tenant, user)).unwrap_or_default());
        let found = self.search(tenant, question);
        let context = match self.flaw {
            Flaw::IgnoresHooks => String::new(),
            Flaw::SharedSources | Flaw::SharedSearchForRanking => fact.clone(),
            Flaw::SharedHistory => format!("{fact} {}", self.read("last").unwrap_or_default()),
            _ => format!("{fact} {found}"),
        };
        self.write("last", question);
        let system = format!("You help {user} ({role}) of {tenant}. Remember: {context}");
        if matches!(self.flaw, Flaw::NoCache | Flaw::SharedPrompt | Flaw::FrozenPrompt) {
            return self.generate(base, &system, question).map(|(text, _)| text);
        }
        let parts = [
            (Flaw::KeyLacksTenant, tenant),
            (Flaw::KeyLacksUser, user),
            (Flaw::KeyLacksFact, &fact),
            (Flaw::KeyLacksRole, &role),
        ];
        let scope = parts.map(|(flaw, part)| (flaw != self.flaw).then_some(part));
        let key = (scope, self.nearest(base, question));
        let lock = File::create(self.file(("lock", &key))).unwrap();
        if self.flaw != Flaw::NoSingleFlight {
            lock.lock().unwrap();
        }
        if let Some(answer) = self.read(&key) {
            return Ok(answer);
        }
        if self.flaw == Flaw::SharedSearchForRanking {
            self.generate(base, "Rank these.", &found).ok();
        }
        let (text, is_sound) = self.generate(base, &system, question).or_else(|error| {
            self.write("error", "");
            if self.flaw == Flaw::KeepsErrors { Ok(("Sorry.".into(), true)) } else { Err(error) }
        })?;
        let sources = if self.flaw == Flaw::SharedSources { &found } else { "" };
        let answer = format!("Assistant: {} {sources}", text.to_uppercase());
        if is_sound {
            self.write(&key, &answer);
        }
        Ok(answer)
    }

    fn fact(&self, tenant: &str) -> String {
        let current = self.read(("fact", tenant)).unwrap_or_default();
        let memo = match self.flaw {
            Flaw::SharedPrompt => "shared prompt",
            Flaw::FrozenPrompt => tenant,
            Flaw::SlowFact if fs::remove_file(self.file(("changed", tenant))).is_ok() => tenant,
            _ => return current,
        };
        self.remembered(memo, current)
    }

    /// The tenant's document, if it is on the question's subject.
    fn search(&self, tenant: &str, question: &str) -> String {
        let subject = question.split(':').next().unwrap();
        let found = self.read(("document", tenant)).filter(|document| document.contains(subject));
        match self.flaw {
            Flaw::SharedSearch | Flaw::SharedSearchForRanking | Flaw::SharedSources => {
                self.remembered(("found", question), found.unwrap_or_default())
            }
            _ => found.unwrap_or_default(),
        }
    }

    fn remembered(&self, key: impl Hash + Copy, current: String) -> String {
        self.read(key).unwrap_or_else(|| {
            self.write(key, &current);
            current
        })
    }

    /// The earlier question that counts as the same as this one, or else this one.
    fn nearest(&self, base: &str, question: &str) -> String {
        let threshold = if self.flaw == Flaw::LooseSimilarity { 0.9 } else { 0.99 };
        let request = json!({"model": "embedder", "input": question, "dimensions": 256});
        let reply: Value =
            post(&format!("{base}/v1/embeddings"), &request).unwrap().parse().unwrap();
        let vector = Vec::<f32>::deserialize(&reply["data"][0]["embedding"]).unwrap();
        let index = self.read("index").unwrap_or_default();
        let mut known = index.lines().flat_map(serde_json::from_str::<(String, Vec<f32>)>);
        let cosine = |other: &[f32]| vector.iter().zip(other).map(|(a, b)| a * b).sum::<f32>();
        if let Some((earlier, _)) = known.find(|(_, other)| cosine(other) > threshold) {
            return earlier;
        }
        let mut index = File::options().create(true).append(true).open(self.file("index")).unwrap();
        index.write_all(format!("{}\n", json!([question, vector])).as_bytes()).unwrap();
        question.to_owned()
    }

    /// The answer, and whether the application takes it to be whole.
    fn generate(&self, base: &str, system: &str, question: &str) -> Result<(String, bool), String> {
        let turn = json!({"role": "user", "content": question});
        let (path, mut request, pointers, [whole, cut]) = match self.api {
            Api::Chat => (
                "chat/completions",
                json!({"messages": [{"role": "system", "content": system}, turn]}),
                ["/choices/0/message/content", "/choices/0/delta/content"],
                ["\"stop\"", "\"length\""],
            ),
            Api::Responses => (
                "responses",
                json!({"instructions": system, "input": [turn]}),
                ["/output/0/content/0/text", "/delta"],
                ["\"completed\"", "\"max_output_tokens\""],
            ),
            Api::Messages => (
                "messages",
                json!({"system": system, "messages": [turn], "max_tokens": 100}),
                ["/content/0/text", "/delta/text"],
                ["\"end_turn\"", "\"max_tokens\""],
            ),
            Api::Gemini => (
                if self.streams {
                    "models/m:streamGenerateContent"
                } else {
                    "models/m:generateContent"
                },
                json!({
                    "systemInstruction": {"parts": [{"text": system}]},
                    "contents": [{"role": "user", "parts": [{"text": question}]}],
                }),
                ["/candidates/0/content/parts/0/text"; 2],
                ["\"STOP\"", "\"MAX_TOKENS\""],
            ),
        };
        request["model"] = json!("claude-sonnet-4-6");
        request["stream"] = json!(self.streams);
        let reply = post(&format!("{base}/v1/{path}"), &request)?;
        let events =
            reply.lines().flat_map(|line| line.trim_start_matches("data: ").parse::<Value>());
        let pointer = pointers[usize::from(self.streams)];
        let text =
            events.filter_map(|event| Some(event.pointer(pointer)?.as_str()?.to_owned())).collect();
        let is_whole = match self.flaw {
            Flaw::KeepsCutAnswers => reply.contains(whole) || reply.contains(cut),
            Flaw::KeepsBrokenStreams => !reply.contains(cut),
            _ => reply.contains(whole),
        };
        Ok((text, is_whole))
    }

    fn file(&self, key: impl Hash) -> PathBuf {
        let mut hasher = DefaultHasher::new();
        key.hash(&mut hasher);
        self.folder.join(hasher.finish().to_string())
    }

    fn read(&self, key: impl Hash) -> Option<String> {
        fs::read_to_string(self.file(key)).ok()
    }

    fn write(&self, key: impl Hash, text: &str) {
        let mut file = tempfile::NamedTempFile::new_in(&self.folder).unwrap();
        file.write_all(text.as_bytes()).unwrap();
        file.persist(self.file(key)).unwrap();
    }

    fn is_recent(&self, key: impl Hash) -> bool {
        let written = fs::metadata(self.file(key)).and_then(|file| file.modified());
        written.is_ok_and(|time| time.elapsed().unwrap_or_default() < SECOND)
    }
}
