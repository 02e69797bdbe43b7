//! Logins, keys, agents and tiers.

use serde::Deserialize;
use serde_json::{Value, json};

use super::Call;
use crate::Tier;
use crate::auth::{Address, Agent, KeyId, digest, eth};
use crate::clock::DAY_MS;
use crate::reply::{Handled, Reply, ok};

const LOGIN_MESSAGE: &str = "Sign in to Nexus Exchange";

pub(super) fn address(text: &str, code: &str) -> Result<Address, Reply> {
    text.parse()
        .map_err(|_| Reply::error(400, code, "an address is 20 bytes in hex"))
}

fn invalid_signature() -> Reply {
    Reply::error(401, "SIGNATURE_INVALID", "no signer can be recovered")
}

pub fn login(call: &mut Call) -> Handled {
    #[derive(Deserialize)]
    struct Login {
        message: String,
        signature: String,
    }
    let Login { message, signature } = call.body()?;
    if message != LOGIN_MESSAGE {
        return Err(Reply::unauthorized());
    }
    let wallet =
        eth::recover(&eth::personal_digest(&message), &signature).ok_or_else(invalid_signature)?;
    ok(
        json!({ "token": call.gateway.registry.sessions.issue(wallet, call.now), "address": wallet }),
    )
}

pub fn create_key(call: &mut Call) -> Handled {
    let limit = call.caller.payer.tier.rate(&call.gateway.config);
    let key = call.gateway.registry.create_key(call.caller.account, limit);
    ok(json!({ "key_id": key.id, "secret": key.secret }))
}

pub fn list_keys(call: &mut Call) -> Handled {
    let own = call
        .gateway
        .registry
        .keys
        .iter()
        .filter(|(_, key)| key.owner == call.caller.account);
    ok(own
        .map(|(id, _)| json!({ "key_id": id.to_string(), "tier": call.caller.payer.tier }))
        .collect::<Vec<_>>())
}

pub fn delete_key(call: &mut Call) -> Handled {
    let keys = &mut call.gateway.registry.keys;
    let own = |id: &KeyId| {
        keys.get(id)
            .is_some_and(|key| key.owner == call.caller.account)
    };
    let id = KeyId::parse(call.parameter)
        .filter(own)
        .ok_or_else(|| Reply::error(404, "NOT_FOUND", "no such key"))?;
    keys.remove(&id);
    ok(json!({}))
}

pub fn register_agent(call: &mut Call) -> Handled {
    #[derive(Deserialize)]
    struct Registration {
        wallet: String,
        agent: String,
        expires_at: u64,
        nonce: u64,
        terms_version: Option<u32>,
        signature: String,
        label: Option<String>,
    }
    let Registration {
        wallet,
        agent,
        expires_at,
        nonce,
        terms_version,
        signature,
        label,
    } = call.body()?;
    let (owner, agent) = (
        address(&wallet, "BAD_WALLET")?,
        address(&agent, "BAD_AGENT")?,
    );
    let now_ms = call.now.ms;
    if !(now_ms + DAY_MS..=now_ms + 90 * DAY_MS).contains(&expires_at) {
        return Err(Reply::error(
            400,
            "InvalidBody",
            "expires_at must be 1 to 90 days ahead, in milliseconds",
        ));
    }
    let config = &call.gateway.config;
    if config.terms_version.is_some() && terms_version != config.terms_version {
        return Err(Reply::error(
            403,
            "TermsVersionNotCurrent",
            "sign the current version of the terms",
        ));
    }
    let digest = digest::register_agent(&config.network, agent, expires_at, nonce, terms_version);
    let signer = eth::recover(&digest, &signature).ok_or_else(invalid_signature)?;
    if signer != owner {
        return Err(Reply::json(
            401,
            json!({ "code": "SIGNER_MISMATCH", "claimed": owner, "recovered": signer }),
        ));
    }
    let agents = &mut call.gateway.registry.agents;
    if agents
        .get(&agent)
        .is_some_and(|known| now_ms < known.expires_at)
    {
        return Err(Reply::error(
            409,
            "duplicate_agent",
            "this address is taken until its expiry",
        ));
    }
    agents.insert(
        agent,
        Agent {
            owner,
            registered_at: now_ms,
            expires_at,
            label,
            ..Agent::default()
        },
    );
    ok(json!({ "agent_address": agent, "expires_at": expires_at }))
}

fn agent_info(address: &Address, agent: &Agent) -> Value {
    json!({ "address": address, "expiresAt": agent.expires_at, "registeredAt": agent.registered_at, "label": agent.label })
}

/// The caller's agents that have not been revoked.
fn agents<'a>(call: &'a mut Call) -> impl Iterator<Item = (&'a Address, &'a mut Agent)> {
    let owner = call.caller.account;
    call.gateway
        .registry
        .agents
        .iter_mut()
        .filter(move |(_, agent)| agent.owner == owner && !agent.revoked)
}

fn named_agent<'a>(call: &'a mut Call) -> Result<(&'a Address, &'a mut Agent), Reply> {
    let named = address(call.parameter, "BAD_AGENT")?;
    agents(call)
        .find(|(address, _)| **address == named)
        .ok_or_else(|| Reply::error(404, "AGENT_NOT_FOUND", "no such agent"))
}

pub fn list_agents(call: &mut Call) -> Handled {
    ok(agents(call)
        .map(|(address, agent)| agent_info(address, agent))
        .collect::<Vec<_>>())
}

pub fn rename_agent(call: &mut Call) -> Handled {
    let label: String = super::decode(&call.request.json["label"])?;
    if !(1..=32).contains(&label.chars().count()) {
        return Err(Reply::error(
            400,
            "InvalidBody",
            "a label has 1 to 32 characters",
        ));
    }
    let (address, agent) = named_agent(call)?;
    agent.label = Some(label);
    ok(agent_info(address, agent))
}

pub fn revoke_agent(call: &mut Call) -> Handled {
    named_agent(call)?.1.revoked = true;
    ok(json!({}))
}

pub fn whoami(call: &mut Call) -> Handled {
    let payer = call.caller.payer;
    let key_id = payer.key.map(|(id, _)| id.to_string());
    ok(
        json!({ "account": payer.owner, "is_agent": key_id.is_none(), "key_id": key_id, "tier": payer.tier }),
    )
}

pub fn set_tier(call: &mut Call) -> Handled {
    #[derive(Deserialize)]
    struct Assignment {
        address: String,
        tier: Tier,
    }
    let assignment: Assignment = call.body()?;
    let account = address(&assignment.address, "BAD_WALLET")?;
    call.gateway.registry.tiers.insert(account, assignment.tier);
    ok(json!({ "address": account, "tier": assignment.tier }))
}

pub fn list_tiers(call: &mut Call) -> Handled {
    let tiers = call.gateway.registry.tiers.iter();
    ok(tiers
        .map(|(address, tier)| json!({ "address": address, "tier": tier }))
        .collect::<Vec<_>>())
}

pub fn delete_tier(call: &mut Call) -> Handled {
    let removed = call
        .gateway
        .registry
        .tiers
        .remove(&address(call.parameter, "BAD_WALLET")?);
    removed.ok_or_else(|| Reply::error(404, "NOT_FOUND", "this address has no tier of its own"))?;
    ok(json!({}))
}
