//! Reads one record of a log.

use std::borrow::Cow;

use super::format::{Format, KNOWN, Paths};
use super::{Json, Micros, Observed, attributes, repair, time};
use crate::provider::request::{self, Node};
use crate::replay::ReplayConfig;

/// Fields of the provider's own body that name the end user.
const USER_IN_BODY: [&str; 3] = ["metadata.user_id", "safety_identifier", "user"];
const TENANT_IN_BODY: [&str; 2] = ["metadata.tenant_id", "metadata.tenant"];
const OTHER_ENDPOINTS: [&str; 5] =
    ["count_tokens", "countTokens", "input_tokens", "/embeddings", "/moderations"];
const REDACTED: &str = "redacted-by-litellm";

pub enum Record<'r> {
    Request(Box<Entry<'r>>),
    /// A line of a batch's results.
    Result(Cow<'r, str>, Observed),
    /// Something other than a billed call to a model.
    Other,
}

/// Why a record could not be read.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Flaw {
    NotJson,
    CutShort,
    TooLarge,
    UnknownFormat,
    NoPrompt,
    BadTime,
}

/// A request with what the log says about it.
pub struct Entry<'r> {
    pub format: &'static str,
    pub body: Body<'r>,
    pub model: Option<Cow<'r, str>>,
    /// Any text that may say who served the model, such as a gateway's name for it or a URL's host.
    pub host: Option<&'r str>,
    pub time: Option<Micros>,
    pub answered: Option<Micros>,
    pub ended: Option<Micros>,
    pub tenant: Option<Cow<'r, str>>,
    pub user: Option<Cow<'r, str>>,
    pub id: Option<Cow<'r, str>>,
    pub usage: Option<Observed>,
    pub loses_markers: bool,
}

/// A provider's request, whose parts some formats keep apart.
#[derive(Clone, Copy)]
pub struct Body<'r> {
    pub fields: &'r Json<'r>,
    pub tools: &'r [Json<'r>],
    pub system: Option<&'r Json<'r>>,
    pub messages: &'r [Json<'r>],
    /// The log holds it as it was sent, and not only its messages.
    is_whole: bool,
}

/// Hands the record in `bytes` to `take`, since it borrows from JSON unpacked on the way.
pub fn read<T>(
    bytes: &[u8],
    config: &ReplayConfig,
    take: impl FnOnce(Record) -> T,
) -> Result<T, Flaw> {
    let flaw =
        |error: serde_json::Error| if error.is_eof() { Flaw::CutShort } else { Flaw::NotJson };
    let text = std::str::from_utf8(bytes).map_err(|_| Flaw::NotJson);
    let repaired;
    let (mut record, logged) = match text.and_then(|text| Json::parse(text).map_err(flaw)) {
        Ok(record) => (record, None),
        Err(flaw) => {
            repaired = repair::repaired(bytes).ok_or(flaw)?;
            (Json::parse(&repaired.0).map_err(|_| flaw)?, repaired.1)
        }
    };
    attributes::normalise(&mut record);
    let own_request = config.request.as_deref().and_then(|path| record.at(path));
    let plain = || KNOWN.formats.iter().find(|format| format.name == "plain");
    let format = own_request.and_then(|_| plain()).or_else(|| Format::of(&record));
    let reader =
        Reader { record: &record, format: format.ok_or(Flaw::UnknownFormat)?, config, logged };
    reader.read(own_request, take)
}

#[derive(Clone, Copy)]
struct Reader<'r> {
    record: &'r Json<'r>,
    format: &'static Format,
    config: &'r ReplayConfig,
    /// The time that a logger put before the record.
    logged: Option<Micros>,
}

impl<'r> Reader<'r> {
    fn read<T>(self, own: Option<&'r Json>, take: impl FnOnce(Record) -> T) -> Result<T, Flaw> {
        let Self { record, format, .. } = self;
        let elsewhere = |url: &str| OTHER_ENDPOINTS.iter().any(|name| url.contains(name));
        if format.skips(record) || self.text(&format.url).is_some_and(elsewhere) {
            return Ok(take(Record::Other));
        }
        if format.request.is_empty() {
            let result = record.find(&format.id).and_then(Json::scalar).zip(self.usage());
            return Ok(take(result.map_or(Record::Other, |(id, usage)| Record::Result(id, usage))));
        }
        let [parameters, system, tools] = [&format.parameters, &format.system, &format.tools]
            .map(|paths| record.find(paths).map(Json::unpacked));
        let requests = own.into_iter().chain(format.request.iter().filter_map(|it| record.at(it)));
        let mut requests = requests.map(Json::unpacked).peekable();
        while let Some(request) = requests.next() {
            // A span's input may be the question alone, with the messages in other attributes.
            if request.as_str().is_some() && requests.peek().is_some() {
                continue;
            }
            let Some(mut body) = Body::of(&request, parameters.as_deref()) else { continue };
            if let ([], Some(tools)) = (body.tools, &tools) {
                body.tools = tools.items();
            }
            body.system = body.system.or(system.as_deref());
            let entry = self.entry(body)?;
            let embeds = entry.model.as_ref().is_some_and(|model| model.contains("embed"));
            let foreign = format.mixed && entry.model.is_none();
            let record =
                if embeds || foreign { Record::Other } else { Record::Request(Box::new(entry)) };
            return Ok(take(record));
        }
        if format.mixed { Ok(take(Record::Other)) } else { Err(Flaw::NoPrompt) }
    }

    fn entry(self, body: Body<'r>) -> Result<Entry<'r>, Flaw> {
        let Self { record, format, config, logged } = self;
        let url = self.text(&format.url);
        let named = record.find(&format.model).filter(|_| !format.parameters.is_empty());
        let model = named.or(body.fields.find(request::MODEL)).or(record.find(&format.model));
        let when = self.field(&config.time, &format.time);
        let principal = |own: &Option<String>, paths: &Paths, in_body: &[&str]| {
            let in_own_body = || body.fields.at(own.as_deref()?);
            let value = self.field(own, &Vec::new()).or_else(in_own_body);
            let value =
                value.or_else(|| record.find(paths)).or_else(|| body.fields.find(in_body))?;
            value.at("id").unwrap_or(value).scalar()
        };
        Ok(Entry {
            format: &format.name,
            body,
            model: model.and_then(Json::scalar).or_else(|| model_in_url(url?)),
            host: (format.served_by.as_deref().or(self.text(&format.host)))
                .or_else(|| url?.split_once("://")?.1.split('/').next()),
            time: when.map(|when| time::parse(when).ok_or(Flaw::BadTime)).transpose()?.or(logged),
            answered: record.find(&format.answered).and_then(time::parse),
            ended: record.find(&format.ended).and_then(time::parse),
            tenant: principal(&config.tenant, &format.tenant, &TENANT_IN_BODY),
            user: principal(&config.user, &format.user, &USER_IN_BODY),
            id: record.find(&format.id).and_then(Json::scalar),
            usage: self.usage(),
            loses_markers: format.loses_markers && !body.is_whole,
        })
    }

    fn usage(self) -> Option<Observed> {
        let Self { record, format, config, .. } = self;
        let stated = self.field(&config.usage, &format.usage);
        let stated = stated.and_then(|usage| Observed::of(&usage.unpacked()));
        let replied = record.find(&format.response).and_then(Observed::in_response);
        Observed::fullest(stated.into_iter().chain(replied))
    }

    /// The field that the config names, or else the format's.
    fn field(self, own: &Option<String>, paths: &Paths) -> Option<&'r Json<'r>> {
        self.record.find(own.as_slice()).or_else(|| self.record.find(paths))
    }

    fn text(self, paths: &Paths) -> Option<&'r str> {
        self.record.find(paths)?.as_str()
    }
}

impl<'r> Body<'r> {
    /// `request` is a whole body, or only the messages that go with `parameters`.
    fn of(request: &'r Json<'r>, parameters: Option<&'r Json<'r>>) -> Option<Self> {
        let whole = matches!(request, Json::Object(_));
        let in_body = || request.first_of(request::MESSAGES).or(request.at("prompt"));
        let all = match (if whole { in_body()? } else { request }).items() {
            // LangChain logs a batch of one.
            [Json::List(only)] => only,
            all => all,
        };
        let late_tools = all.iter().rev().take_while(|it| logged_tool(it).is_some()).count();
        let (messages, late_tools) = all.split_at(all.len() - late_tools);
        let first = messages.first()?;
        let first_text = first.at("content").unwrap_or(first).as_str();
        let cut_json = !whole && request.as_str().is_some_and(|it| it.starts_with(['{', '[']));
        if first_text == Some(REDACTED) || cut_json || matches!(first, Json::Number(_)) {
            return None;
        }
        let bare = !whole || request.find(request::MODEL).is_none();
        let fields = parameters.filter(|_| bare).unwrap_or(request);
        // LiteLLM logs a system prompt among the parameters and again as the first message.
        let system_follows = !whole && request::role(&first) == Some(crate::model::Role::System);
        let part = |paths| request.first_of(paths).or_else(|| fields.first_of(paths));
        let system = part(request::SYSTEM).filter(|_| !system_follows);
        let tools = part(request::TOOLS).map_or(late_tools, Json::items);
        Some(Self { fields, tools, system, messages, is_whole: whole })
    }
}

/// The definition in a message, as Langfuse logs tools: last, and with the role of a tool's result.
pub fn logged_tool<'r>(message: &'r Json<'r>) -> Option<&'r Json<'r>> {
    const SHAPES: [&str; 5] =
        ["function.name", "toolSpec", "input_schema", "parameters", "description"];
    let is_answerless = message.is("role", "tool") && message.get("tool_call_id").is_none();
    message.get("content").filter(|it| is_answerless && it.find(&SHAPES).is_some())
}

/// Gemini, Bedrock and Azure name the model in the URL.
fn model_in_url(url: &str) -> Option<Cow<'_, str>> {
    let mut segments = url.split(['/', '?']);
    let kind = segments.find(|it| ["models", "model", "deployments"].contains(it))?;
    let name = segments.next()?;
    let name = if kind == "models" { name.split(':').next()? } else { name };
    Some(name.replace("%3A", ":").replace("%2F", "/").into())
}

impl Flaw {
    pub fn describe(self) -> &'static str {
        match self {
            Self::NotJson => "not valid JSON",
            Self::CutShort => "cut short",
            Self::TooLarge => "larger than 64 MB",
            Self::UnknownFormat => "in no known format (name the body's field in `replay.request`)",
            Self::NoPrompt => "without a prompt (it was not logged, or is redacted or cut)",
            Self::BadTime => "with a time that is neither ISO 8601 nor a count from the epoch",
        }
    }
}
