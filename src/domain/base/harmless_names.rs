//! Names that sound like a secret's and are not, so that History does not mask an order's number.
//!
//! Only what is listed here is spared. Any other name that sounds secret is taken to be.

use super::secrets::is_secret_name;

/// The starts of ordinary words that hold a telling one.
const LOOKALIKES: &str = "secretar tokeniz tokenis tokenomic passwordless credentialing";
/// Last words that tell something about a secret, as in `token_symbol` and `password_length`.
const ATTRIBUTES: &str = "
    address algorithm amount arn at balance budget contract count decimals enabled endpoint expires expiry findings
    format id ids label length limit method mode name names path points policy price provider rate region required
    results scheme scope scopes size standard status supply symbol takeaways ticker ttl type usage version";
/// What goes before `key` where that is an identifier. Some vendors call a secret `account_key`,
/// `primary_key`, `routing_key` or `user_key`.
const KINDS_OF_KEY: &str = "
    blob bucket business cache column composite correlation customer dedup dedupe deduplication document entity event
    feature field flag foreign group idempotence idempotency invoice issue item lookup message metric natural object
    order parent partition project public range record request resource row s3 setting shard sort tag template tenant
    thread ticket translation unique";
/// What goes before `token` where that is a place in a list, a currency or a piece of text.
const KINDS_OF_TOKEN: &str = "
    base buy completion continuation from idempotency max next page pagination prompt quote sell sync to total";
/// With one of these in it, a name may mean the secret itself, as `passwords_by_name` and `SSECustomerKey` do.
const WARNINGS: &str = "and by encryption for or per private sse with";

fn is_among(list: &str, word: &str) -> bool {
    list.split_whitespace().any(|it| it == word)
}

/// In lower case, however they are joined: `a_b`, `a-b`, `aB` or `ABc`.
pub(crate) fn words_of(name: &str) -> Vec<String> {
    let (letters, mut spaced) = (Vec::from_iter(name.chars()), String::new());
    for (at, letter) in letters.iter().enumerate() {
        let is_lower = |at: usize| letters.get(at).is_some_and(char::is_ascii_lowercase);
        if letter.is_ascii_uppercase() && (is_lower(at + 1) || is_lower(at.wrapping_sub(1))) {
            spaced.push(' ');
        }
        spaced.push(letter.to_ascii_lowercase());
    }
    let words = spaced.split(|c: char| !c.is_alphanumeric());
    words.filter(|it| !it.is_empty()).map(Into::into).collect()
}

/// Whether the field, option or variable `name` is known to hold no secret, although it may sound so.
pub(crate) fn only_sounds_secret(name: &str) -> bool {
    let all = words_of(name);
    let is_lookalike = |word: &&str| LOOKALIKES.split(' ').any(|it| word.starts_with(it));
    let words = all.iter().map(String::as_str);
    let words = Vec::from_iter(words.filter(|it| !is_lookalike(it)));
    let rest = match words.as_slice() {
        _ if words.iter().any(|it| is_among(WARNINGS, it)) => return false,
        // Vault's `secret_id` is a password.
        [.., "secret", "id" | "ids"] => return false,
        [_, .., last] if is_among(ATTRIBUTES, last) => return true,
        [rest @ .., kind, "key" | "keys"] if is_among(KINDS_OF_KEY, kind) => rest,
        [rest @ .., kind, "token" | "tokens"] if is_among(KINDS_OF_TOKEN, kind) => rest,
        rest if rest.len() < all.len() => rest,
        _ => return false,
    };
    !is_secret_name(&rest.join("_")) && !rest.iter().any(|it| is_among("access api", it))
}
