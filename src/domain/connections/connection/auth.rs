//! How a vendor takes its credential. Nothing here is secret.

use serde::{Deserialize, Serialize};
use url::Url;

use super::names::{is_name_char, web_url};
use crate::domain::base::input::{self, Invalid, required};
use crate::domain::base::json::{Json, Node, View};
use crate::domain::base::text::shorten;
use crate::domain::base::word::word_enum;

word_enum! {
    pub enum Scheme {
        None = "none",
        Bearer = "bearer",
        Header = "header",
        Query = "query",
        Basic = "basic",
        Oauth2 = "oauth2",
        ClientCredentials = "client_credentials",
    }
}

word_enum! {
    /// Where a token request carries the client's secret.
    pub enum ClientAuth {
        Basic = "basic",
        Body = "body",
    }
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, utoipa::ToSchema)]
#[serde(tag = "scheme", rename_all = "snake_case")]
pub enum Auth {
    None,
    Bearer,
    Header {
        name: String,
        /// What comes before the secret, such as `Token `.
        prefix: String,
    },
    Query {
        name: String,
    },
    Basic {
        /// Pre-fills the form.
        username: Option<String>,
    },
    Oauth2 {
        #[schema(value_type = String)]
        authorize_url: Url,
        #[serde(flatten)]
        endpoint: TokenEndpoint,
    },
    ClientCredentials(TokenEndpoint),
}

/// Where and how tokens are got.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, utoipa::ToSchema)]
pub struct TokenEndpoint {
    #[schema(value_type = String)]
    pub token_url: Url,
    /// Pre-fills the form.
    pub client_id: Option<String>,
    pub scopes: Vec<String>,
    pub client_auth: ClientAuth,
}

/// Headers that say where a request goes or how it is framed.
pub(super) const RESERVED_HEADERS: [&str; 9] = [
    "host",
    "connection",
    "content-length",
    "content-type",
    "expect",
    "te",
    "trailer",
    "transfer-encoding",
    "upgrade",
];

impl Auth {
    /// Reads `auth` under any of the names that its fields commonly go by.
    pub(crate) fn read(auth: &Json) -> Result<Self, Invalid> {
        let mut fields = Fields::of(auth);
        let scheme = required("scheme", fields.word(&["scheme", "type"])?)?;
        let auth = match scheme {
            Scheme::None => Self::None,
            Scheme::Bearer => Self::Bearer,
            Scheme::Header => Self::Header {
                name: header_name(fields.name(&["name", "header", "header_name"])?)?,
                prefix: header_prefix(fields.name(&["prefix", "value_prefix"])?)?,
            },
            Scheme::Query => {
                let names = [
                    "name",
                    "param",
                    "parameter",
                    "param_name",
                    "query",
                    "query_param",
                ];
                let name = fields.name(&names)?.unwrap_or_else(|| "api_key".into());
                Self::Query { name }
            }
            Scheme::Basic => Self::Basic {
                username: fields.name(&["username", "user"])?,
            },
            Scheme::Oauth2 => Self::Oauth2 {
                authorize_url: fields.url(&[
                    "authorize_url",
                    "authorization_url",
                    "auth_url",
                    "authorization_endpoint",
                ])?,
                endpoint: TokenEndpoint::read(&mut fields)?,
            },
            Scheme::ClientCredentials => Self::ClientCredentials(TokenEndpoint::read(&mut fields)?),
        };
        match fields.0.first() {
            None => Ok(auth),
            Some((name, _)) => Err(Invalid::new(
                shorten(name, 60),
                format!(
                    "is not a field of the scheme {scheme}. Never send the secret: a person \
                     enters it"
                ),
            )),
        }
    }

    pub(crate) fn scheme(&self) -> Scheme {
        match self {
            Self::None => Scheme::None,
            Self::Bearer => Scheme::Bearer,
            Self::Header { .. } => Scheme::Header,
            Self::Query { .. } => Scheme::Query,
            Self::Basic { .. } => Scheme::Basic,
            Self::Oauth2 { .. } => Scheme::Oauth2,
            Self::ClientCredentials(_) => Scheme::ClientCredentials,
        }
    }

    pub(crate) fn token_endpoint(&self) -> Option<&TokenEndpoint> {
        match self {
            Self::Oauth2 { endpoint, .. } | Self::ClientCredentials(endpoint) => Some(endpoint),
            _ => None,
        }
    }

    /// The user name or client id that was proposed.
    pub(crate) fn username(&self) -> Option<&str> {
        match self {
            Self::Basic { username } => username.as_deref(),
            _ => self.token_endpoint()?.client_id.as_deref(),
        }
    }

    /// How the credential travels, as a phrase.
    pub fn in_words(&self) -> String {
        match self {
            Self::None => "No credential".into(),
            Self::Bearer => "A bearer token in the Authorization header".into(),
            Self::Header { name, .. } => format!("A key in the {name} header"),
            Self::Query { name } => format!("A key in the query parameter {name}"),
            Self::Basic { .. } => "A user name and password (HTTP Basic)".into(),
            Self::Oauth2 { .. } => "OAuth 2: a token from signing in at the vendor".into(),
            Self::ClientCredentials(_) => "OAuth 2: a token for a client id and secret".into(),
        }
    }
}

impl TokenEndpoint {
    fn read(fields: &mut Fields<'_>) -> Result<Self, Invalid> {
        let client_auth = fields.word(&["client_auth"])?;
        Ok(Self {
            token_url: fields.url(&["token_url", "token_endpoint", "token_uri"])?,
            client_id: fields.name(&["client_id"])?,
            scopes: fields.words(&["scopes", "scope"])?,
            client_auth: client_auth.unwrap_or(ClientAuth::Basic),
        })
    }
}

fn header_name(name: Option<String>) -> Result<String, Invalid> {
    let name = name.unwrap_or_else(|| "X-API-Key".into());
    if !name.chars().all(is_name_char) {
        Err(Invalid::new("name", "must be a header such as X-API-Key"))
    } else if RESERVED_HEADERS.contains(&name.to_lowercase().as_str()) {
        let problem = format!("cannot be {name}, which HTTP itself uses");
        Err(Invalid::new("name", problem))
    } else {
        Ok(name)
    }
}

/// A prefix that ends in a word is set off from the secret by a space; `token=` is not.
fn header_prefix(prefix: Option<String>) -> Result<String, Invalid> {
    match prefix.unwrap_or_default() {
        prefix if !prefix.is_ascii() => Err(Invalid::new("prefix", "must be ASCII")),
        word if word.ends_with(|c: char| c.is_ascii_alphanumeric()) => Ok(word + " "),
        prefix => Ok(prefix),
    }
}

/// The fields that have not been read yet. Each reader takes a field's names, the proper one first.
struct Fields<'a>(Vec<(String, Node<'a>)>);

impl<'a> Fields<'a> {
    fn of(object: &'a Json) -> Self {
        let fields = object.root().fields();
        let given = fields.into_iter().filter(|(_, it)| it.text() != "null");
        Self(given.map(|(name, it)| (name.into(), it)).collect())
    }

    /// `clientId` and `client-id` are `client_id`.
    fn take(&mut self, names: &[&str]) -> Result<Option<Node<'a>>, Invalid> {
        let bare = |name: &str| name.trim().replace(['_', '-'], "").to_lowercase();
        let wanted: Vec<_> = names.iter().map(|name| bare(name)).collect();
        let is_wanted = |(name, _): &mut (String, _)| wanted.contains(&bare(name));
        let mut found = self.0.extract_if(.., is_wanted).map(|(_, value)| value);
        let first = found.next();
        match found.all(|other| Some(other.text()) == first.map(Node::text)) {
            true => Ok(first),
            false => Err(Invalid::new(names[0], "is given twice, with two values")),
        }
    }

    fn text(&mut self, names: &[&str]) -> Result<Option<String>, Invalid> {
        let text = |value: Node<'_>| match value.as_str() {
            Some(text) => Ok(text.into_owned()),
            None => Err(Invalid::new(names[0], "must be a string")),
        };
        self.take(names)?.map(text).transpose()
    }

    fn name(&mut self, names: &[&str]) -> Result<Option<String>, Invalid> {
        input::optional_name(names[0], self.text(names)?)
    }

    fn word<T: std::str::FromStr<Err: ToString>>(
        &mut self,
        names: &[&str],
    ) -> Result<Option<T>, Invalid> {
        let parse = |word: String| word.parse().map_err(|it| Invalid::new(names[0], it));
        self.name(names)?.map(parse).transpose()
    }

    fn url(&mut self, names: &[&str]) -> Result<Url, Invalid> {
        web_url(
            names[0],
            &required(names[0], input::prose(self.text(names)?))?,
        )
    }

    /// A list of words, or one string of them with spaces between.
    fn words(&mut self, names: &[&str]) -> Result<Vec<String>, Invalid> {
        let items = match self.take(names)?.map(|value| (value, value.view())) {
            None => Vec::new(),
            Some((_, View::Array(items))) => items,
            Some((value, _)) => vec![value],
        };
        let mut words = Vec::new();
        for item in items {
            let not_text = || Invalid::new(names[0], "must be a list of strings");
            for word in item.as_str().ok_or_else(not_text)?.split_whitespace() {
                words.push(input::name(names[0], word)?);
            }
        }
        Ok(words)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn read(auth: &str) -> Result<Auth, Invalid> {
        Auth::read(&Json::parse(auth).unwrap())
    }

    #[test]
    fn a_field_is_found_under_the_names_that_people_guess() {
        let expected = Auth::Header {
            name: "X-Key".into(),
            prefix: String::new(),
        };
        for auth in [
            r#"{"scheme":"header","name":"X-Key"}"#,
            r#"{"type":"HEADER","headerName":" X-Key ","prefix":null}"#,
            r#"{"scheme":"header","header":"X-Key","name":"X-Key"}"#,
        ] {
            assert_eq!(read(auth).as_ref(), Ok(&expected), "{auth}");
        }
    }

    #[test]
    fn a_bad_field_is_named_and_its_value_is_not_repeated() {
        for (auth, field) in [
            ("{}", "scheme"),
            (r#"{"scheme":"magic"}"#, "scheme"),
            (r#"{"scheme":"bearer","token":"marker"}"#, "token"),
            (r#"{"scheme":"header","name":"Host"}"#, "name"),
            (r#"{"scheme":"header","name":"A: marker"}"#, "name"),
            (r#"{"scheme":"query","name":"a","param":"marker"}"#, "name"),
            (r#"{"scheme":"client_credentials"}"#, "token_url"),
            (
                r#"{"scheme":"oauth2","auth_url":"javascript:marker"}"#,
                "authorize_url",
            ),
        ] {
            let fault = read(auth).unwrap_err();
            assert_eq!(fault.field, field, "{auth}");
            assert!(!fault.problem.contains("marker"), "{auth}");
        }
    }
}
