//! The routes that the exchange counts as trading actions.

/// One of the eight writes that can be signed as a trading action.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ActionKind {
    /// `POST /orders`
    PlaceOrder,
    /// `POST /orders/batch`
    PlaceOrders,
    /// `PATCH /orders/{id}`
    AmendOrder,
    /// `DELETE /orders/{id}`
    CancelOrder,
    /// `DELETE /orders`
    CancelAllOrders,
    /// `POST /account/margin`
    AdjustMargin,
    /// `POST /account/margin-mode`
    SetMarginMode,
    /// `POST /leverage`
    SetLeverage,
}

impl ActionKind {
    /// `method` is in upper case, and `path` is a template or an actual path.
    pub fn of(method: &str, path: &str) -> Option<Self> {
        let path = bare_path(path);
        let is_order = (path.strip_prefix("/orders/")).is_some_and(|id| !id.contains('/'));
        Some(match (method, path) {
            ("POST", "/orders") => Self::PlaceOrder,
            ("POST", "/orders/batch") => Self::PlaceOrders,
            ("DELETE", "/orders") => Self::CancelAllOrders,
            ("PATCH", _) if is_order => Self::AmendOrder,
            ("DELETE", _) if is_order => Self::CancelOrder,
            ("POST", "/account/margin") => Self::AdjustMargin,
            ("POST", "/account/margin-mode") => Self::SetMarginMode,
            ("POST", "/leverage") => Self::SetLeverage,
            _ => return None,
        })
    }
}

/// A path without a final slash, and without the `/api/v1` under which the exchange serves a twin of most routes.
pub fn bare_path(path: &str) -> &str {
    let path = path.strip_prefix("/api/v1").unwrap_or(path);
    path.trim_end_matches('/')
}
