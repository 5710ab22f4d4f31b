//! Hooks that are HTTP requests.

use std::fmt::Write;
use std::net::IpAddr;
use std::time::Duration;

use anyhow::{Context, anyhow, ensure};
use http_body_util::{BodyExt, Full};
use hyper::body::Bytes;
use hyper::header::{CONTENT_TYPE, HeaderValue};
use hyper::{Request, StatusCode};
use hyper_util::client::legacy::Client;
use hyper_util::rt::TokioExecutor;
use serde_json::Value;

use super::{Failure, LONGEST_OUTPUT, Output, Values, excerpt};
use crate::probe::config::Template;

const TEXT_PLACEHOLDERS: [&str; 6] = ["tenant", "user", "question", "fact", "document", "role"];

impl Template {
    /// Checks the request as written. It opens no connection and looks up no name.
    pub(in crate::probe) fn validate(&self, allow_remote: bool) -> anyhow::Result<()> {
        let mut samples: Values = TEXT_PLACEHOLDERS.map(|name| (name, name.to_owned())).into();
        samples.push(("port", "1".to_owned()));
        let request = self.fill(&samples)?;
        ensure!(
            request.uri().scheme_str() == Some("http"),
            "the url must start with http://; for anything else, use a command"
        );
        let host = request.uri().host().unwrap_or_default();
        let address = host.trim_matches(['[', ']']).parse::<IpAddr>();
        let is_loopback =
            host.eq_ignore_ascii_case("localhost") || address.is_ok_and(|it| it.is_loopback());
        ensure!(
            is_loopback || allow_remote,
            "{host} is not on loopback; set `probe.allow_remote: true` if it is yours to test"
        );
        Ok(())
    }

    pub(super) fn fill(&self, values: &Values) -> anyhow::Result<Request<Full<Bytes>>> {
        let usual_method = if self.body.is_some() { "POST" } else { "GET" };
        let mut builder = Request::builder()
            .method(self.method.as_deref().unwrap_or(usual_method).to_uppercase().as_str())
            .uri(fill_text(&self.url, values, percent_encode)?);
        for (name, value) in &self.headers {
            builder = builder.header(name, fill_text(value, values, str::to_owned)?);
        }
        let mut body = self.body.clone();
        body.iter_mut().try_for_each(|body| fill_json(body, values))?;
        let text = body.as_ref().map(Value::to_string).unwrap_or_default();
        let mut request = builder.body(text.into()).context("not a valid request")?;
        if body.is_some() {
            let json = HeaderValue::from_static("application/json");
            request.headers_mut().entry(CONTENT_TYPE).or_insert(json);
        }
        Ok(request)
    }
}

fn fill_json(node: &mut Value, values: &Values) -> anyhow::Result<()> {
    match node {
        Value::String(text) => *text = fill_text(text, values, str::to_owned)?,
        Value::Array(items) => items.iter_mut().try_for_each(|item| fill_json(item, values))?,
        Value::Object(fields) => {
            fields.values_mut().try_for_each(|field| fill_json(field, values))?;
        }
        _ => {}
    }
    Ok(())
}

/// One pass, so that a value which looks like a placeholder stays as it is.
fn fill_text(text: &str, values: &Values, escape: fn(&str) -> String) -> anyhow::Result<String> {
    let mut filled = String::new();
    let mut rest = text;
    while let Some((before, after)) = rest.split_once("{{")
        && let Some((name, after)) = after.split_once("}}")
    {
        let (_, value) =
            values.iter().find(|(known, _)| *known == name.trim()).with_context(|| {
                let known: Vec<_> = values.iter().map(|(known, _)| *known).collect();
                format!("{{{{{name}}}}} is not among the placeholders: {}", known.join(", "))
            })?;
        filled.extend([before, &escape(value)]);
        rest = after;
    }
    Ok(filled + rest)
}

fn percent_encode(value: &str) -> String {
    value.bytes().fold(String::new(), |mut encoded, byte| {
        if byte.is_ascii_alphanumeric() || b"-._~".contains(&byte) {
            encoded.push(byte.into());
        } else {
            write!(encoded, "%{byte:02X}").ok();
        }
        encoded
    })
}

/// Redirects are not followed, so a request goes only where the config says.
pub async fn send(request: Request<Full<Bytes>>, limit: Duration) -> anyhow::Result<Output> {
    let mut body = Vec::new();
    let Ok(outcome) = tokio::time::timeout(limit, exchange(request, &mut body)).await else {
        return Ok(Output::timed_out(limit));
    };
    let text = String::from_utf8_lossy(&body).into_owned();
    let failure = match outcome {
        Ok(status) if status.is_success() => None,
        Ok(status) => Some(Failure {
            reason: format!("got {status}: {}", excerpt(&text)),
            may_pass: matches!(status.as_u16(), 502..=504),
        }),
        Err(error) => Some(Failure { reason: format!("failed: {error:#}"), may_pass: true }),
    };
    Ok(Output { text, failure })
}

/// What came of a body that breaks off is kept in `body`, since a cut answer is evidence.
async fn exchange(request: Request<Full<Bytes>>, body: &mut Vec<u8>) -> anyhow::Result<StatusCode> {
    let client = Client::builder(TokioExecutor::new()).build_http();
    let mut response = client.request(request).await?;
    while let Some(frame) = response.frame().await {
        body.extend(frame?.into_data().unwrap_or_default());
        if body.len() > LONGEST_OUTPUT {
            return Err(anyhow!("the reply is longer than {LONGEST_OUTPUT} bytes"));
        }
    }
    Ok(response.status())
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn template(fields: Value) -> Template {
        serde_json::from_value(fields).unwrap()
    }

    #[test]
    fn only_loopback_is_allowed_unasked() {
        for url in
            ["http://127.0.0.1:{{port}}/", "http://LOCALHOST/a", "http://[::1]:80/?u={{user}}"]
        {
            assert!(template(json!({"url": url})).validate(false).is_ok(), "{url}");
        }
        for url in [
            "http://app.invalid/",
            "http://192.0.2.1/",
            "http://127.0.0.1.invalid/",
            "http://localhost@app.invalid/",
            "http://{{tenant}}/",
        ] {
            let template = template(json!({"url": url}));
            assert!(
                template.validate(false).unwrap_err().to_string().contains("loopback"),
                "{url}"
            );
            assert!(template.validate(true).is_ok(), "{url}");
        }
    }

    #[tokio::test]
    async fn values_stay_text_in_the_url_and_the_body() {
        let template = template(json!({
            "url": "http://localhost/?q={{ question }}",
            "body": {"turns": ["say {{question}}"]},
        }));
        let request = template.fill(&vec![("question", "\"a\"&\n{{user}}".into())]).unwrap();
        assert_eq!(request.uri().query(), Some("q=%22a%22%26%0A%7B%7Buser%7D%7D"));
        let body = request.into_body().collect().await.unwrap().to_bytes();
        assert_eq!(body, r#"{"turns":["say \"a\"&\n{{user}}"]}"#);
    }
}
