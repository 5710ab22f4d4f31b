//! Forwards requests to the upstream as they come, and its responses back.

use std::sync::Arc;
use std::time::Duration;

use anyhow::Context;
use http_body_util::BodyExt;
use hyper::header::{CONNECTION, HOST, HeaderName, UPGRADE};
use hyper::{HeaderMap, Method, StatusCode, Version};
use hyper_rustls::{HttpsConnector, HttpsConnectorBuilder};
use hyper_util::client::legacy::Client;
use hyper_util::client::legacy::connect::HttpConnector;
use hyper_util::rt::{TokioExecutor, TokioTimer};
use jiff::Timestamp;
use rustls::crypto::ring;
use rustls::{ClientConfig, RootCertStore};

use super::Upstream;
use super::exchange::{Exchange, Queue};
use super::tap::{Open, Side, Tap};
use super::usage::Meter;
use crate::net::encoding::Encoding;
use crate::net::server::{Handler, Request, Response, error, refusal};

/// Nothing else has a time limit: a model may think for minutes, and the client has limits of its own.
const CONNECT_TIMEOUT: Duration = Duration::from_secs(30);
/// Shorter than servers keep an idle connection, so that none is reused just as it closes.
const IDLE_TIMEOUT: Duration = Duration::from_secs(4);
/// These concern one connection (RFC 9110, section 7.6.1). hyper redoes `transfer-encoding` itself.
const HOP_BY_HOP: [&str; 6] =
    ["connection", "keep-alive", "proxy-authorization", "proxy-connection", "te", "upgrade"];

pub struct Proxy {
    upstream: Upstream,
    client: Client<HttpsConnector<HttpConnector>, Tap>,
    queue: Queue,
}

impl Proxy {
    pub fn new(upstream: &Upstream, queue: Queue) -> anyhow::Result<Self> {
        let mut tcp = HttpConnector::new();
        tcp.enforce_http(false);
        tcp.set_nodelay(true);
        tcp.set_connect_timeout(Some(CONNECT_TIMEOUT));
        #[expect(deprecated, reason = "aws-lc adds post-quantum keys, and a long C build")]
        let ring = Arc::new(ring::default_provider());
        let tls = HttpsConnectorBuilder::new();
        let tls = if upstream.uri().scheme_str() == Some("https") {
            tls.with_provider_and_native_roots(ring)
                .context("cannot load trusted certificates; set SSL_CERT_FILE")?
        } else {
            let config =
                ClientConfig::builder_with_provider(ring).with_safe_default_protocol_versions()?;
            tls.with_tls_config(
                config.with_root_certificates(RootCertStore::empty()).with_no_client_auth(),
            )
        };
        let client = Client::builder(TokioExecutor::new())
            .pool_timer(TokioTimer::new())
            .pool_idle_timeout(IDLE_TIMEOUT)
            .http1_preserve_header_case(true)
            .build(tls.https_or_http().enable_http1().wrap_connector(tcp));
        Ok(Self { upstream: upstream.clone(), client, queue })
    }
}

impl Handler for Proxy {
    async fn handle(&self, request: Request) -> Response {
        let (mut head, body) = request.into_parts();
        let upgrade = head.headers.get(UPGRADE);
        let is_tunnel = head.method == Method::CONNECT
            || upgrade.is_some_and(|it| it.as_bytes().eq_ignore_ascii_case(b"websocket"));
        let Some(target) = self.upstream.target(&head.uri).filter(|_| !is_tunnel) else {
            return refusal(
                StatusCode::NOT_IMPLEMENTED,
                "prefixlint forwards no tunnel or WebSocket",
            );
        };
        self.queue.wait_for_room().await;
        drop_hop_by_hop(&mut head.headers);
        head.headers.remove(HOST);
        let address = target.to_string();
        let (url, query) = address.split_once('?').unwrap_or((&address, ""));
        let exchange = Exchange {
            sent: Timestamp::now(),
            url: url.to_owned(),
            query: query.to_owned(),
            headers: head.headers.clone(),
            ..Exchange::default()
        };
        let open = Arc::new(Open::new(exchange, self.queue.clone()));
        (head.uri, head.version) = (target, Version::HTTP_11);

        let request = hyper::Request::from_parts(head, Tap::new(body, Side::Request, &open));
        let (mut head, body) = match self.client.request(request).await {
            Ok(response) => response.into_parts(),
            Err(cause) => {
                let cause = format!("{:#}", anyhow::Error::new(cause));
                let message = format!("prefixlint got no answer from the upstream: {cause}");
                open.exchange().failure = Some(cause);
                return error(StatusCode::BAD_GATEWAY, &message);
            }
        };
        {
            let mut exchange = open.exchange();
            exchange.failure = (!head.status.is_success()).then(|| head.status.to_string());
            exchange.meter = Meter::new(Encoding::of(&head.headers));
        }
        drop_hop_by_hop(&mut head.headers);
        head.version = Version::HTTP_11;
        Response::from_parts(head, Tap::new(body, Side::Response, &open).boxed_unsync())
    }
}

fn drop_hop_by_hop(headers: &mut HeaderMap) {
    let listed =
        headers.get_all(CONNECTION).iter().flat_map(|it| it.as_bytes().split(|&it| it == b','));
    let listed: Vec<_> =
        listed.flat_map(|name| HeaderName::from_bytes(name.trim_ascii())).collect();
    for name in listed.iter().map(HeaderName::as_str).chain(HOP_BY_HOP) {
        headers.remove(name);
    }
}
