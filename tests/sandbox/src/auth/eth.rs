//! Addresses, signature recovery and the hashing of EIP-191 and EIP-712.

use std::fmt;
use std::str::FromStr;

use k256::ecdsa::{RecoveryId, Signature, VerifyingKey};
use serde::{Serialize, Serializer};
use sha3::{Digest, Keccak256};

/// A hash, or one ABI-encoded value.
pub type Word = [u8; 32];

/// The chain id that the gateway assumes when a request names none.
pub const CHAIN_ID: u64 = 20056;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Address(pub [u8; 20]);

impl Address {
    pub fn of(key: &VerifyingKey) -> Self {
        let hash = keccak(&key.to_sec1_point(false).as_bytes()[1..]);
        Self(std::array::from_fn(|index| hash[12 + index]))
    }

    pub fn word(self) -> Word {
        right_aligned(&self.0)
    }
}

impl FromStr for Address {
    type Err = const_hex::FromHexError;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        const_hex::decode_to_array(text).map(Self)
    }
}

impl fmt::Display for Address {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(const_hex::Buffer::<20, true>::new().format(&self.0))
    }
}

impl Serialize for Address {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}

pub fn keccak(bytes: impl AsRef<[u8]>) -> Word {
    Keccak256::digest(bytes).into()
}

pub fn uint(value: u64) -> Word {
    right_aligned(&value.to_be_bytes())
}

fn right_aligned(bytes: &[u8]) -> Word {
    let mut word = [0; 32];
    word[32 - bytes.len()..].copy_from_slice(bytes);
    word
}

/// Who signed `digest`. The signature must be `0x`, `r`, a low `s`, and a `v` of 27 or 28.
pub fn recover(digest: &Word, signature: &str) -> Option<Address> {
    let bytes: [u8; 65] = const_hex::decode_to_array(signature)
        .ok()
        .filter(|_| signature.starts_with("0x"))?;
    let parity = bytes[64]
        .checked_sub(27)
        .filter(|&parity| parity < 2)
        .and_then(RecoveryId::from_byte)?;
    let signature = Signature::from_slice(&bytes[..64])
        .ok()
        .filter(|signature| signature.normalize_s() == *signature)?;
    VerifyingKey::recover_from_prehash(digest, &signature, parity)
        .ok()
        .map(|key| Address::of(&key))
}

/// The digest that `personal_sign` signs.
pub fn personal_digest(message: &str) -> Word {
    keccak(format!(
        "\x19Ethereum Signed Message:\n{}{message}",
        message.len()
    ))
}

pub fn hash_struct(type_string: &str, members: &[Word]) -> Word {
    keccak([&keccak(type_string), members.as_flattened()].concat())
}

/// The EIP-712 digest of a struct's hash in the exchange's domain, salted if a network is named.
pub fn typed_digest(chain_id: u64, network: Option<&str>, message: Word) -> Word {
    let mut members = vec![keccak("Nexus Exchange"), keccak("1"), uint(chain_id)];
    members.extend(network.map(keccak));
    let salt = if network.is_some() {
        ",bytes32 salt"
    } else {
        ""
    };
    let domain = hash_struct(
        &format!("EIP712Domain(string name,string version,uint256 chainId{salt})"),
        &members,
    );
    keccak([&[0x19, 0x01][..], &domain, &message].concat())
}
