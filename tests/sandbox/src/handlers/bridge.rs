//! The bridge: one chain, and one deposit that every account is shown.

use serde::Deserialize;
use serde_json::{Value, json};

use super::Call;
use super::identity::address;
use crate::auth::{Address, eth};
use crate::reply::{Handled, Reply, ok};

const CHAIN: &str = "sandbox";

fn error(status: u16, code: &str, message: &str) -> Reply {
    Reply::json(
        status,
        json!({ "error": { "code": code, "message": message } }),
    )
}

pub fn assets(_: &mut Call) -> Handled {
    let usdc = json!({ "symbol": "USDC", "decimals": 6, "min_amount": "1", "confirmations": 1, "contract_address": null });
    ok(
        json!({ "chains": [{ "chain": CHAIN, "chain_id": null, "deposit_assets": [usdc], "withdraw_assets": [usdc] }] }),
    )
}

fn opening_deposit(call: &Call) -> Value {
    let account = call.caller.account;
    let hash = const_hex::encode_prefixed(eth::keccak(account.0));
    let at = call
        .now
        .ms
        .saturating_sub(call.now.uptime.as_millis() as u64);
    json!({
        "id": format!("{hash}:0"), "tx_hash": hash, "log_index": 0, "account_id": account, "address": account,
        "chain": CHAIN, "asset": "USDC", "amount": "1000000", "status": "credited",
        "confirmations": 1, "required_confirmations": 1, "created_at": at, "updated_at": at, "credited_at": at,
    })
}

pub fn deposits(call: &mut Call) -> Handled {
    let deposit = opening_deposit(call);
    let fits = |name: &str| {
        call.request
            .parameter(name)
            .is_none_or(|wanted| deposit[name] == wanted)
    };
    ok(Vec::from_iter(
        ["chain", "asset", "status"]
            .into_iter()
            .all(fits)
            .then_some(&deposit),
    ))
}

pub fn deposit(call: &mut Call) -> Handled {
    let found = Some(opening_deposit(call)).filter(|deposit| deposit["id"] == call.parameter);
    ok(found.ok_or_else(|| error(404, "not_found", "no such deposit"))?)
}

fn challenge_text(account: Address, wallet: Address) -> String {
    format!("Link {wallet} to sandbox account {account}")
}

pub fn challenge(call: &mut Call) -> Handled {
    let wallet = address(
        call.request.json["address"].as_str().unwrap_or_default(),
        "BAD_WALLET",
    )?;
    let message = challenge_text(call.caller.account, wallet);
    ok(
        json!({ "address": wallet, "nonce": "0", "message": message, "expires_at": call.now.ms + 300_000 }),
    )
}

pub fn register_wallet(call: &mut Call) -> Handled {
    #[derive(Deserialize)]
    struct Proof {
        address: String,
        message: String,
        signature: String,
    }
    let proof: Proof = call.body()?;
    let wallet = address(&proof.address, "BAD_WALLET")?;
    let signer = eth::recover(&eth::personal_digest(&proof.message), &proof.signature);
    if proof.message != challenge_text(call.caller.account, wallet) || signer != Some(wallet) {
        return Err(error(
            400,
            "invalid_signature",
            "sign the challenge with the wallet that it names",
        ));
    }
    let wallets = &mut call.account().bridge_wallets;
    if !wallets.contains(&wallet) {
        wallets.push(wallet);
    }
    ok(wallet_info(wallet, wallets))
}

fn wallet_info(wallet: Address, all: &[Address]) -> Value {
    json!({ "address": wallet, "verified": true, "is_default": all.first() == Some(&wallet) })
}

pub fn wallets(call: &mut Call) -> Handled {
    let wallets = &call.account().bridge_wallets;
    ok(
        json!({ "wallets": wallets.iter().map(|&wallet| wallet_info(wallet, wallets)).collect::<Vec<_>>() }),
    )
}
