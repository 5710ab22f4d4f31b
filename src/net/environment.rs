//! The variables that point SDKs at loopback, and keep real keys from the stand-in.

use std::ffi::OsString;
use std::sync::LazyLock;

use hyper::Uri;
use serde::Deserialize;

const DUMMY_KEY: &str = "sk-prefixlint-dummy";
const LOOPBACK_HOSTS: &str = "127.0.0.1,localhost,::1";

pub type Variables = Vec<(OsString, OsString)>;

/// The data of `rules/sdks.toml`, which explains it.
#[derive(Deserialize)]
struct Known {
    vendors: Vec<String>,
    credentials: Vec<String>,
    sdks: Vec<Sdk>,
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct Sdk {
    urls: Vec<String>,
    path: String,
    key: String,
    domains: Vec<String>,
    if_set: bool,
}

static KNOWN: LazyLock<Known> = LazyLock::new(|| {
    toml::from_str(include_str!("../../rules/sdks.toml")).expect("the tests below read it")
});

/// What to set on top of the `inherited` variables, for a server at `url` that forwards to `upstream`
/// or else stands in for it.
pub fn overrides(url: &str, upstream: Option<&Uri>, inherited: &Variables) -> Variables {
    let mut variables = Variables::new();
    for sdk in sdks(upstream, inherited) {
        let address = format!("{url}{}", sdk.path);
        variables.extend(sdk.urls.iter().map(|name| (name.into(), address.as_str().into())));
        variables.extend(upstream.is_none().then(|| ((&sdk.key).into(), DUMMY_KEY.into())));
    }

    // A proxy could not reach loopback.
    let mut direct = OsString::from(LOOPBACK_HOSTS);
    for (name, value) in inherited {
        let upper = name.to_string_lossy().to_ascii_uppercase();
        if upstream.is_none() && is_provider_key(&upper) {
            variables.push((name.clone(), DUMMY_KEY.into()));
        } else if upper == "NO_PROXY" && value == "*" {
            direct.clone_from(value);
        } else if upper == "NO_PROXY" && !value.is_empty() && direct != "*" {
            direct.extend([",".as_ref(), value.as_os_str()]);
        }
    }
    variables.extend(["NO_PROXY", "no_proxy"].map(|name| (name.into(), direct.clone())));
    variables
}

/// The addresses among [`overrides`] as `NAME=value`, for a person to set.
pub fn addresses(url: &str, upstream: Option<&Uri>) -> impl Iterator<Item = String> {
    let sdks = sdks(upstream, &Variables::new());
    sdks.into_iter().map(move |sdk| format!("{}={url}{}", sdk.urls[0], sdk.path))
}

fn sdks(upstream: Option<&Uri>, inherited: &Variables) -> Vec<&'static Sdk> {
    let host = format!(".{}", upstream.and_then(Uri::host).unwrap_or_default().to_lowercase());
    let is_at_home = |sdk: &Sdk| sdk.domains.iter().any(|it| host.ends_with(&format!(".{it}")));
    let is_gateway = !KNOWN.sdks.iter().any(is_at_home);
    // Gemini and others serve a second API under a path such as `/v1beta/openai`.
    let last_segment = upstream.and_then(|it| it.path().trim_end_matches('/').rsplit('/').next());
    let is_named = |sdk: &Sdk| sdk.urls[0].to_lowercase().split('_').next() == last_segment;
    let has_api_path = KNOWN.sdks.iter().any(is_named);
    let is_wanted = |sdk: &&Sdk| {
        let is_set = inherited.iter().any(|(name, _)| *name == *sdk.urls[0]);
        let is_served = if has_api_path { is_named(sdk) } else { is_gateway || is_at_home(sdk) };
        is_served && (is_set || !sdk.if_set)
    };
    KNOWN.sdks.iter().filter(is_wanted).collect()
}

fn is_provider_key(name: &str) -> bool {
    let name = format!("_{name}_");
    let has = |words: &[String]| words.iter().any(|word| name.contains(&format!("_{word}_")));
    has(&KNOWN.vendors) && has(&KNOWN.credentials)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_provider_credentials_are_replaced() {
        for name in
            ["ANTHROPIC_AUTH_TOKEN", "AZURE_OPENAI_KEY", "GOOGLE_API_KEY", "MY_GROQ_API_KEY"]
        {
            assert!(is_provider_key(name), "{name}");
        }
        for name in ["OPENAI_MAX_TOKENS", "OPENAI_MODEL", "SESSION_SECRET", "LITELLM_MASTER_KEY"] {
            assert!(!is_provider_key(name), "{name}");
        }
    }

    #[test]
    fn loopback_joins_the_hosts_that_bypass_a_proxy() {
        let inherited = vec![("no_proxy".into(), "db.internal".into())];
        let expected = ("NO_PROXY".into(), "127.0.0.1,localhost,::1,db.internal".into());
        assert!(overrides("http://127.0.0.1:1", None, &inherited).contains(&expected));
    }

    #[test]
    fn one_provider_gets_no_requests_that_hold_the_key_of_another() {
        for (upstream, expected) in [
            ("https://api.anthropic.com", "ANTHROPIC"),
            ("https://API.openai.com/v1", "OPENAI"),
            ("https://generativelanguage.googleapis.com", "GOOGLE"),
            ("https://generativelanguage.googleapis.com/v1beta/openai/", "OPENAI"),
            ("https://gateway.invalid/anthropic", "ANTHROPIC"),
            ("https://gateway.invalid", "ANTHROPIC OPENAI GOOGLE"),
        ] {
            let sdks = sdks(Some(&upstream.parse().unwrap()), &Variables::new());
            let names: Vec<_> = sdks.iter().flat_map(|it| it.urls[0].split('_').next()).collect();
            assert_eq!(names.join(" "), expected, "{upstream}");
        }
    }
}
