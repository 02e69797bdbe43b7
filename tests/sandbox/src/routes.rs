//! Every operation: its route, its credential, its cost and its handler.

use serde_json::json;

use crate::Bucket;
use crate::auth::Access::{
    self, Admin, Anyone, KeyOnly, Optional, Public, Revocation, Session, Signed, Trader,
};
use crate::auth::digest::Action;
use crate::handlers::{Call, account, bridge, identity, markets, orders, sockets};
use crate::reply::{Handled, Incoming, ok};

pub struct Route {
    pub id: &'static str,
    method: &'static str,
    /// With `*` for the one parameter that a path may have.
    path: &'static str,
    pub access: Access,
    pub handler: fn(&mut Call) -> Handled,
}

const fn route(
    id: &'static str,
    method: &'static str,
    path: &'static str,
    access: Access,
    handler: fn(&mut Call) -> Handled,
) -> Route {
    Route {
        id,
        method,
        path,
        access,
        handler,
    }
}

fn empty_list(_: &mut Call) -> Handled {
    ok(json!([]))
}

/// For operations whose reply has no published shape.
fn empty_object(_: &mut Call) -> Handled {
    ok(json!({}))
}

const NO_AGENT: Access = KeyOnly("AGENT_KEY_FORBIDDEN");

/// The first match wins, so fixed segments come before parameters.
#[rustfmt::skip]
const ROUTES: &[Route] = &[
    route("createOrder", "POST", "/orders", Signed(Action::PlaceOrder), orders::place),
    route("createOrdersBatch", "POST", "/orders/batch", Signed(Action::PlaceOrders), orders::place_batch),
    route("cancelOrder", "DELETE", "/orders/*", Signed(Action::CancelOrder), orders::cancel),
    route("cancelAllOrders", "DELETE", "/orders", Signed(Action::CancelAllOrders), orders::cancel_all),
    route("editOrder", "PATCH", "/orders/*", Signed(Action::AmendOrder), orders::amend),
    route("previewOrder", "POST", "/orders/preview", Trader, orders::preview),
    route("fetchOpenOrders", "GET", "/orders", Trader, orders::open),
    route("fetchOrderHistory", "GET", "/orders/history", Trader, orders::history),
    route("fetchOrder", "GET", "/orders/*", Trader, orders::fetch),
    route("fetchFills", "GET", "/fills", Trader, orders::fills),

    route("fetchBalance", "GET", "/account", Trader, account::balances),
    route("fetchRateLimitStatus", "GET", "/account/rate-limit", Trader, account::rate_limit),
    route("fetchAccountSummary", "GET", "/account/summary", Trader, account::summary),
    route("fetchAccountState", "GET", "/account/state", Trader, account::state),
    route("fetchAccountFees", "GET", "/account/fees", Trader, account::fees),
    route("fetchEquityHistory", "GET", "/account/equity-history", Trader, account::equity_history),
    route("fetchPortfolioHistory", "GET", "/account/portfolio-history", Trader, account::portfolio_history),
    route("fetchAccountActivity", "GET", "/account/activity", Trader, orders::fills),
    route("fetchAdlHistory", "GET", "/account/*/adl-history", Trader, empty_list),
    route("fetchCancelOnDisconnect", "GET", "/account/cancel-on-disconnect", Trader, account::cancel_on_disconnect),
    route("setCancelOnDisconnect", "PUT", "/account/cancel-on-disconnect", Trader, account::set_cancel_on_disconnect),
    route("adjustMargin", "POST", "/account/margin", Signed(Action::AdjustMargin), account::adjust_margin),
    route("getMarginMode", "GET", "/account/margin-mode", Trader, empty_object),
    route("setMarginMode", "POST", "/account/margin-mode", Signed(Action::SetMarginMode), account::set_margin_mode),
    route("setLeverage", "POST", "/leverage", Signed(Action::SetLeverage), account::set_leverage),
    route("fetchPositions", "GET", "/positions", Trader, account::positions),
    route("fetchClosedPositions", "GET", "/positions/closed", Trader, account::closed_positions),
    route("fetchPositionsPnl", "GET", "/positions/pnl", Trader, empty_object),
    route("fetchAccountFunding", "GET", "/funding", Trader, account::funding),

    route("deposit", "POST", "/account/deposit", Trader, account::deposit),
    route("createDeposit", "POST", "/deposits", Trader, account::deposit),
    route("fetchDeposits", "GET", "/deposits", Trader, account::deposits),
    route("fetchDepositTarget", "GET", "/account/deposit-target", Trader, account::deposit_target),
    route("credit", "POST", "/account/credit", Trader, account::credit),
    route("claimFaucet", "POST", "/faucet", Trader, account::faucet),
    route("fetchWithdrawals", "GET", "/withdrawals", Trader, empty_list),

    route("fetchMarkets", "GET", "/markets", Public, markets::list),
    route("fetchMarketsSummary", "GET", "/markets/summary", Public, markets::summaries),
    route("fetchTickers", "GET", "/tickers", Public, markets::tickers),
    route("fetchTicker", "GET", "/markets/*/ticker", Public, markets::ticker),
    route("fetchOrderBook", "GET", "/markets/*/orderbook", Public, markets::book),
    route("fetchTrades", "GET", "/markets/*/trades", Public, markets::trades),
    route("fetchOHLCV", "GET", "/markets/*/candles", Public, markets::candles),
    route("fetchFunding", "GET", "/markets/*/funding", Public, markets::funding),
    route("fetchFundingSamples", "GET", "/markets/*/funding-samples", Public, markets::funding_samples),
    route("fetchMarketStatus", "GET", "/markets/*/status", Public, markets::status),
    route("fetchMarkPrice", "GET", "/markets/*/mark-price", Public, markets::mark_price),
    route("fetchMarketRiskParams", "GET", "/markets/*/risk-params", Public, markets::risk),
    route("fetchAdlEvents", "GET", "/markets/*/adl-events", Trader, empty_list),
    route("fetchStats", "GET", "/stats", Public, markets::stats),
    route("fetchStatsHistory", "GET", "/stats/history", Public, markets::stats_history),
    route("fetchReferralStats", "GET", "/stats/referrals", Optional, empty_object),
    route("fetchStatus", "GET", "/status", Public, markets::health),
    route("fetchMetadata", "GET", "/metadata", Public, markets::metadata),

    route("login", "POST", "/auth/login", Public, identity::login),
    route("createApiKey", "POST", "/keys", Session, identity::create_key),
    route("listApiKeys", "GET", "/keys", Session, identity::list_keys),
    route("deleteApiKey", "DELETE", "/keys/*", Session, identity::delete_key),
    route("registerAgent", "POST", "/agents/register", Public, identity::register_agent),
    route("listAgents", "GET", "/agents", NO_AGENT, identity::list_agents),
    route("renameAgent", "PATCH", "/agents/*", NO_AGENT, identity::rename_agent),
    route("revokeAgent", "DELETE", "/agents/*", Revocation, identity::revoke_agent),
    route("fetchWhoami", "GET", "/whoami", Trader, identity::whoami),
    route("setTier", "PUT", "/admin/tiers", Admin, identity::set_tier),
    route("listTiers", "GET", "/admin/tiers", Admin, identity::list_tiers),
    route("deleteTier", "DELETE", "/admin/tiers/*", Admin, identity::delete_tier),

    route("getBridgeAssets", "GET", "/api/v1/bridge/assets", Optional, bridge::assets),
    route("listBridgeDeposits", "GET", "/api/v1/bridge/deposits", Trader, bridge::deposits),
    route("getBridgeDeposit", "GET", "/api/v1/bridge/deposits/*", Trader, bridge::deposit),
    route("fetchBridgeAssets", "GET", "/bridge/assets", Optional, bridge::assets),
    route("fetchBridgeDeposits", "GET", "/bridge/deposits", Trader, bridge::deposits),
    route("fetchBridgeDeposit", "GET", "/bridge/deposits/*", Trader, bridge::deposit),
    route("createBridgeWalletChallenge", "POST", "/bridge/wallets/challenge", Trader, bridge::challenge),
    route("registerBridgeWallet", "POST", "/bridge/wallets", Trader, bridge::register_wallet),
    route("listBridgeWallets", "GET", "/bridge/wallets", Trader, bridge::wallets),

    route("createWsToken", "POST", "/ws/token", Anyone, sockets::token),
    route("createWsTokenLegacy", "POST", "/ws-tokens", NO_AGENT, sockets::token),
    route("connectWebSocket", "GET", "/ws", Public, sockets::connect_ws),
    route("connectStream", "GET", "/stream", Public, sockets::connect_stream),
];

pub fn exists(id: &str) -> bool {
    ROUTES.iter().any(|route| route.id == id)
}

/// The route of a request, and its path parameter as sent. Any route also answers under `/api/v1`.
pub fn find<'a>(method: &str, path: &'a str) -> Option<(&'static Route, &'a str)> {
    let path = path.trim_end_matches('/');
    find_exact(method, path).or_else(|| find_exact(method, path.strip_prefix("/api/v1")?))
}

fn find_exact<'a>(method: &str, path: &'a str) -> Option<(&'static Route, &'a str)> {
    ROUTES
        .iter()
        .filter(|route| route.method == method)
        .find_map(|route| {
            let parameter = match route.path.split_once('*') {
                Some((before, after)) => path.strip_prefix(before)?.strip_suffix(after)?,
                None => (path == route.path).then_some("")?,
            };
            (!parameter.contains('/')).then_some((route, parameter))
        })
}

impl Route {
    /// The bucket and weight of a request, from the guide's table. Sockets have ceilings instead.
    pub fn cost(&self, request: &Incoming) -> Option<(Bucket, u32)> {
        let trading = self.path.starts_with("/orders");
        let bucket = match (self.method, self.path) {
            (_, "/ws" | "/stream") => return None,
            (_, "/auth/login") => Bucket::Login,
            ("POST" | "PATCH", _) if trading => Bucket::Order,
            ("DELETE", _) if trading => Bucket::Cancel,
            _ if matches!(self.access, Public | Optional) => Bucket::Ip,
            _ => Bucket::Request,
        };
        let weight = match self.path {
            "/account/rate-limit" | "/whoami" => 0,
            "/account/summary"
            | "/fills"
            | "/orders/history"
            | "/account/portfolio-history"
            | "/positions/pnl"
            | "/account/activity"
            | "/stats/referrals" => 5,
            "/orders/batch" => {
                1 + request
                    .json
                    .as_array()
                    .map_or(0, |orders| orders.len() as u32 / 40)
            }
            _ => 1,
        };
        Some((bucket, weight))
    }
}
