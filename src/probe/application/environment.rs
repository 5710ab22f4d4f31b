//! The variables that point SDKs at the stand-in and keep real keys from them.

use std::ffi::OsString;

use crate::probe::vocabulary::VOCABULARY;

const DUMMY_KEY: &str = "sk-prefixlint-dummy";
const LOOPBACK_HOSTS: &str = "127.0.0.1,localhost,::1";

pub type Variables = Vec<(OsString, OsString)>;

/// What to set on top of the `inherited` variables.
pub fn overrides(
    provider_url: &str,
    inherited: impl Iterator<Item = (OsString, OsString)>,
) -> Variables {
    let mut variables = Variables::new();
    let mut set = |names: &[String], value: &str| {
        variables.extend(names.iter().map(|name| (name.into(), value.into())));
    };
    set(&VOCABULARY.openai_urls, &format!("{provider_url}/v1"));
    set(&VOCABULARY.anthropic_urls, provider_url);
    set(&VOCABULARY.keys, DUMMY_KEY);

    // A proxy could not reach the stand-in.
    let mut direct = OsString::from(LOOPBACK_HOSTS);
    for (name, value) in inherited {
        let upper = name.to_string_lossy().to_ascii_uppercase();
        if is_provider_key(&upper) {
            variables.push((name, DUMMY_KEY.into()));
        } else if upper == "NO_PROXY" && value == "*" {
            direct = value;
        } else if upper == "NO_PROXY" && !value.is_empty() && direct != "*" {
            direct.extend([",".into(), value]);
        }
    }
    variables.extend(["NO_PROXY", "no_proxy"].map(|name| (name.into(), direct.clone())));
    variables
}

fn is_provider_key(name: &str) -> bool {
    let name = format!("_{name}_");
    let has = |words: &[String]| words.iter().any(|word| name.contains(&format!("_{word}_")));
    has(&VOCABULARY.vendors) && has(&VOCABULARY.credentials)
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
        let inherited = [("no_proxy".into(), "db.internal".into())];
        let variables = overrides("http://127.0.0.1:1", inherited.into_iter());
        let expected = ("NO_PROXY".into(), "127.0.0.1,localhost,::1,db.internal".into());
        assert!(variables.contains(&expected));
    }
}
