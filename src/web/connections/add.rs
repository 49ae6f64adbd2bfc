//! The form with which a person connects a vendor without an agent.

use std::collections::BTreeMap;

use askama::Template;
use axum::extract::State;
use serde::Deserialize;
use url::Url;

use super::{CredentialForm, Entry, leave_for_vendor, saved};
use crate::domain::base::input::{self, Invalid};
use crate::domain::base::json::Json;
use crate::domain::connections::connection::{
    Auth, Proposal, Scheme, Spec, headers, vendor_name_from,
};
use crate::service::Service;
use crate::service::vendor_sign_in::Purpose;
use crate::web::base::fields::filled;
use crate::web::base::{Fields, FormState, PageContext, Posted, Reply, Visitor};

pub(super) const FORM: &str = "add";

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct AddQuery {
    #[serde(deserialize_with = "filled")]
    scheme: Option<Scheme>,
}

#[serde_with::apply(Option => #[serde(deserialize_with = "filled")])]
#[derive(Default, Deserialize)]
#[serde(default)]
pub struct AddForm {
    scheme: Option<Scheme>,
    name: String,
    vendor: Option<String>,
    base_url: String,
    headers: String,
    key_name: Option<String>,
    prefix: Option<String>,
    authorize_url: Option<String>,
    token_url: Option<String>,
    scopes: Option<String>,
    client_auth: Option<String>,
    #[serde(flatten)]
    credential: CredentialForm,
}

#[derive(Template)]
#[template(path = "connections/add.html")]
struct AddPage<'a> {
    context: &'a PageContext,
    form_state: &'a FormState,
    scheme: Scheme,
}

fn label(scheme: &Scheme) -> &'static str {
    match scheme {
        Scheme::None => "No credential",
        Scheme::Bearer => "Bearer token",
        Scheme::Header => "Header",
        Scheme::Query => "Query",
        Scheme::Basic => "Basic",
        Scheme::Oauth2 => "OAuth 2",
        Scheme::ClientCredentials => "Client credentials",
    }
}

pub async fn show(visitor: Visitor<AddQuery>) -> Reply {
    let form_state = &visitor.form_state;
    let kept = form_state.text(FORM, "scheme", "").parse().ok();
    form_state.render(&AddPage {
        context: &visitor.context,
        form_state,
        scheme: visitor.query.scheme.or(kept).unwrap_or(Scheme::Bearer),
    })
}

pub async fn submit(State(service): State<Service>, posted: Posted<AddForm>) -> Reply {
    let (person, context, form) = (&posted.person, &posted.context, &posted.form);
    let scheme = form.scheme.unwrap_or(Scheme::Bearer);
    let credential = form.credential.input();
    let error = match read_spec(form) {
        Err(invalid) => at_its_control(invalid).into(),
        Ok(spec) if scheme == Scheme::Oauth2 => {
            match service
                .vendor_sign_ins
                .begin_sign_in(person, Purpose::Add(Box::new(spec)), &credential)
                .await
            {
                Ok(url) => return leave_for_vendor(context, &url),
                Err(error) => error,
            }
        }
        Ok(spec) => {
            let (connections, owner) = (service.connections.clone(), person.clone());
            let add = async move {
                let added = connections.add_connection(&owner, spec, Some(credential));
                Ok(added.await?.id)
            };
            match posted.once(&service, add).await {
                Ok(id) => {
                    let connection = service.connections.connection(person, id).await?;
                    return Ok(saved(context, &connection));
                }
                Err(error) => error,
            }
        }
    };
    let form_state = &FormState::refused(FORM, posted.fields, error)?;
    form_state.render(&AddPage {
        context,
        form_state,
        scheme,
    })
}

/// The person typed each address themselves, so its host counts as declared.
fn read_spec(form: &AddForm) -> Result<Spec, Invalid> {
    let host_of = |address: &str| {
        let url = Url::parse(input::trim(address)).ok()?;
        Some(url[url::Position::BeforeHost..url::Position::AfterPort].to_owned())
            .filter(|it| !it.is_empty())
    };
    let not_a_url = || {
        Invalid::new(
            "base_url",
            "must be a URL such as https://api.example.org/v1",
        )
    };
    let host = host_of(&form.base_url).ok_or_else(not_a_url)?;
    let name = input::name("name", &form.name)?;
    let vendor = (form.vendor.clone()).unwrap_or_else(|| vendor_name_from(&name, &host));
    let hosts = [host]
        .into_iter()
        .chain(form.token_url.as_deref().and_then(host_of));
    let auth = [
        ("scheme", form.scheme.map(Scheme::as_str)),
        ("name", form.key_name.as_deref()),
        ("prefix", form.prefix.as_deref()),
        ("authorize_url", form.authorize_url.as_deref()),
        ("token_url", form.token_url.as_deref()),
        ("scopes", form.scopes.as_deref()),
        ("client_auth", form.client_auth.as_deref()),
    ];
    let auth: BTreeMap<_, _> = auth
        .into_iter()
        .filter_map(|(key, value)| Some((key, value?)))
        .collect();
    let proposal = Proposal {
        vendor,
        name,
        hosts: hosts.collect(),
        base_url: form.base_url.clone(),
        auth: Json::of(&auth).map_err(|fault| Invalid::new("auth", fault))?,
        headers: headers::from_lines(&form.headers)?,
    };
    proposal.check()
}

/// What the form holds when it describes `spec`, a connection by OAuth 2.
pub(super) fn fields_of(spec: &Spec) -> Fields {
    let line = |(name, value): (&String, &String)| format!("{name}: {value}\n");
    let mut values = vec![
        ("scheme", spec.auth.scheme().to_string()),
        ("name", spec.name.clone()),
        ("vendor", spec.vendor.clone()),
        ("base_url", spec.base().to_owned()),
        ("headers", spec.headers.iter().map(line).collect()),
    ];
    if let Auth::Oauth2 {
        authorize_url,
        endpoint,
    } = &spec.auth
    {
        values.extend([
            ("authorize_url", authorize_url.to_string()),
            ("token_url", endpoint.token_url.to_string()),
            ("scopes", endpoint.scopes.join(" ")),
            ("client_auth", endpoint.client_auth.to_string()),
        ]);
    }
    let mut fields = Fields::default();
    for (name, value) in values {
        fields.set(name, Some(&value));
    }
    fields
}

/// Names the control that a field of the proposal was made from.
fn at_its_control(invalid: Invalid) -> Invalid {
    let control = match invalid.field.as_str() {
        "auth.name" => "key_name",
        "hosts" | "hosts[0]" => "base_url",
        "hosts[1]" => "token_url",
        _ => return invalid,
    };
    Invalid::new(control, invalid.problem)
}
