//! The one address that requests are forwarded to.

use std::str::FromStr;

use hyper::Uri;

/// The base URL that an SDK would be given.
#[derive(Clone, Debug)]
pub struct Upstream(Uri);

impl FromStr for Upstream {
    type Err = &'static str;

    fn from_str(written: &str) -> Result<Self, Self::Err> {
        const EXPECTED: &str = "expected a URL such as https://api.anthropic.com";
        let uri: Uri = written.parse().map_err(|_| EXPECTED)?;
        let authority = uri.authority().filter(|it| !it.host().is_empty()).ok_or(EXPECTED)?;
        if authority.as_str().contains('@') || uri.query().is_some() {
            return Err("the URL may hold no login and no query; the program sends its own key");
        }
        // A port that is no number would be taken for the usual one.
        let has_port = authority.as_str().len() > authority.host().len();
        let is_web = matches!(uri.scheme_str(), Some("http" | "https"));
        if is_web && has_port == uri.port().is_some() { Ok(Self(uri)) } else { Err(EXPECTED) }
    }
}

impl Upstream {
    pub(super) fn uri(&self) -> &Uri {
        &self.0
    }

    /// Where a request goes. Only its path and query count, whichever host it names.
    pub(super) fn target(&self, request: &Uri) -> Option<Uri> {
        let base = self.0.path().trim_end_matches('/');
        let sent = request.path_and_query().filter(|it| it.path().starts_with('/'))?.as_str();
        let is_version = |segment: &str| matches!(segment.as_bytes(), [b'v', b'0'..=b'9', ..]);
        let unversioned = sent.strip_prefix("/v1").filter(|rest| rest.starts_with('/'));
        let rest = unversioned.unwrap_or(sent);
        // Anthropic's base URLs have no version, and the Vercel AI SDK adds none. OpenAI's have one, not
        // always at the end: `/v1beta/openai`.
        let path = match (rest.starts_with("/messages"), base.rsplit('/').next()) {
            (_, Some("v1")) => format!("{base}{rest}"),
            (true, _) => format!("{base}/v1{rest}"),
            (false, _) if base.split('/').any(is_version) => format!("{base}{rest}"),
            (false, _) => format!("{base}{sent}"),
        };
        let mut parts = self.0.clone().into_parts();
        parts.path_and_query = Some(path.try_into().ok()?);
        Uri::from_parts(parts).ok()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_request_goes_where_the_sdk_would_have_sent_it() {
        for (base, sent, expected) in [
            ("", "/v1/messages?beta=true", "/v1/messages?beta=true"),
            ("/", "/messages", "/v1/messages"),
            ("/v1", "/v1/messages", "/v1/messages"),
            ("", "/v1/responses", "/v1/responses"),
            ("/api/v1/", "/v1/chat/completions", "/api/v1/chat/completions"),
            ("/v1beta/openai", "/v1/chat/completions", "/v1beta/openai/chat/completions"),
            ("/v1/acme/anthropic", "/v1/messages", "/v1/acme/anthropic/v1/messages"),
            ("", "/v1beta/models/m:generateContent", "/v1beta/models/m:generateContent"),
            ("", "http://other.invalid/a%20b", "/a%20b"),
            ("", "//other.invalid/a", "//other.invalid/a"),
        ] {
            let upstream: Upstream = format!("https://api.invalid{base}").parse().unwrap();
            let target = upstream.target(&sent.parse().unwrap()).unwrap();
            assert_eq!(target.to_string(), format!("https://api.invalid{expected}"));
        }
    }

    #[test]
    fn only_a_plain_web_address_is_taken() {
        for written in [
            "api.invalid",
            "ftp://api.invalid",
            "https://",
            "https://api.invalid:99999",
            "https://me:secret@api.invalid",
            "https://api.invalid/?key=1",
        ] {
            assert!(written.parse::<Upstream>().is_err(), "{written}");
        }
    }
}
