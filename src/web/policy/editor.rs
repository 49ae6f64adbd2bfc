//! The Rules editor as it is shown, for one agent and for all.

use std::sync::Arc;
use std::time::Duration;

use askama::Template;
use askama::filters::HtmlSafe;

use super::entry_form::FORM;
use super::meters::Meters;
use super::samples::{SampleArgument, Samples, ValueType};
use crate::domain::accounts::person::Person;
use crate::domain::base::input;
use crate::domain::base::keys::digest;
use crate::domain::base::time::DAY;
use crate::domain::call::ToolCall;
use crate::domain::policy::Pack;
use crate::domain::policy::rules::{Effect, Entry, Op, RuleLists, Rules, summary};
use crate::service::access::may_administer;
use crate::service::{BudgetUse, Result, RulesOwner, Service};
use crate::web::base::arguments::in_brief;
use crate::web::base::search::{Paged, in_place};
use crate::web::base::text::{Marked, Text};
use crate::web::base::words::count;
use crate::web::base::{FormState, PageContext};
use crate::wire::{Route, RulesReplay, Suggestion, Warning};

#[derive(Template)]
#[template(path = "policy/rules.html")]
pub struct Editor<'a> {
    pub context: &'a PageContext,
    pub form_state: &'a FormState,
    /// The path of the page that it is on.
    pub path: String,
    /// Where its forms post.
    pub action: String,
    pub rules: Arc<Rules>,
    pub warnings: Vec<Warning>,
    /// `None` if they have not been looked for.
    pub suggestions: Option<Vec<Suggestion>>,
    /// What the form that was just sent would change.
    pub replay: Option<RulesReplay>,
    pub may_edit: bool,
    /// The names of the groups, if the reader may say who must approve.
    pub groups: Option<Vec<String>>,
    pub samples: Samples,
    /// Absent for the rules for all agents, whose budgets are counted for each agent.
    pub used: Option<BudgetUse>,
    /// The handle and the words of the rule that was just removed.
    pub removed: Option<(String, String)>,
}

/// How far back the editor's replay looks.
pub(crate) const REPLAYED: Duration = DAY.saturating_mul(30);
/// The page leaves out a suggestion that would have spared fewer asks.
const WORTH_SUGGESTING: u32 = 2;
/// A longer list is not edited as JSON, and suggestions for it are looked for only on request.
const MOST_IN_A_SHORT_LIST: usize = 200;
const LONGEST_JSON: usize = 60_000;
/// How many warnings are shown, and how many budgets from the rules for all agents.
const LISTED: usize = 10;

impl HtmlSafe for Editor<'_> {}

struct Row {
    effect: &'static str,
    tone: &'static str,
    words: String,
    name: Option<String>,
    description: Option<String>,
    /// Names the entry itself, since its position may have changed by the time it is removed.
    handle: String,
    /// Only an admin changes an entry that says who must approve.
    is_locked: bool,
    meters: Meters,
    has_budget: bool,
}

/// One row of the form's conditions.
#[derive(Default)]
struct ConditionRow<'a> {
    arg: String,
    op: &'a str,
    value: String,
    is_optional: bool,
    /// It was just added from a recent call.
    is_new: bool,
}

fn json(value: &impl serde::Serialize) -> String {
    serde_json::to_string(value).expect("rules can be written as JSON")
}

/// What the button that starts a rule for this tool posts.
fn start_of(call: &ToolCall) -> String {
    json(&(&call.tool, &call.server))
}

pub(crate) fn path_of(owner: RulesOwner) -> String {
    match owner {
        RulesOwner::All => "/agents/rules".to_owned(),
        RulesOwner::Agent(id) => format!("/agents/{id}/rules"),
    }
}

/// The word and the tone of a rule's badge.
fn badge(effect: Effect) -> (&'static str, &'static str) {
    match effect {
        Effect::Allow => ("allow", "good"),
        Effect::Deny => ("deny", "bad"),
        Effect::Escalate => ("always ask", "warn"),
    }
}

fn is_short(rules: &Rules) -> bool {
    rules.entries().nth(MOST_IN_A_SHORT_LIST).is_none()
}

pub(crate) fn handle(effect: Effect, entry: &Entry) -> String {
    digest(&json(&(effect, entry)))
}

pub fn find<'a>(lists: &'a RuleLists, wanted: &str) -> Option<(Effect, &'a Entry)> {
    lists.sides().into_iter().find_map(|(effect, entries)| {
        let entry = entries.iter().find(|it| handle(effect, it) == wanted)?;
        Some((effect, entry))
    })
}

impl<'a> Editor<'a> {
    pub async fn load(
        service: &Service,
        person: &Person,
        context: &'a PageContext,
        owner: RulesOwner,
        form_state: &'a FormState,
        may_edit: bool,
    ) -> Result<Self> {
        let rules = service.policies.rules_of(person, owner).await?;
        // Trying a suggestion compiles all the rules again.
        let suggests = is_short(&rules) || context.query().get("suggest").is_some();
        let suggestions = match owner.agent().filter(|_| may_edit) {
            Some(id) if suggests => {
                let mut found = service.policies.suggestions(person, id).await?;
                found.retain(|it| it.saves >= WORTH_SUGGESTING);
                Some(found)
            }
            Some(_) => None,
            None => Some(Vec::new()),
        };
        // Those of the rules for all agents name agents that not everyone may see.
        let warnings = match may_edit || owner != RulesOwner::All {
            true => service.policies.warnings_of(owner).await?,
            false => Vec::new(),
        };
        let groups = match may_administer(person) {
            true => Some(service.accounts.joinable_groups(person).await?),
            false => None,
        };
        let samples = match may_edit {
            true => Samples(service.policies.recent_tool_calls(person, owner).await?),
            false => Samples::default(),
        };
        let used = match owner {
            RulesOwner::All => None,
            RulesOwner::Agent(id) => Some(service.policies.budget_use(person, id).await?),
        };
        let mut removed = None;
        let wanted = context.query().get("removed").map(str::to_owned);
        let is_gone = |wanted: &String| !rules.entries().any(|it| handle(it.0, it.1) == *wanted);
        if let Some(wanted) = wanted.filter(|it| may_edit && is_gone(it)) {
            let versions = service.policies.recent_rules(person, owner).await?;
            let found = versions.iter().find_map(|it| find(it, &wanted));
            removed = found.map(|(effect, entry)| (wanted.clone(), summary(effect, entry)));
        }
        let path = path_of(owner);
        Ok(Self {
            samples,
            used,
            removed,
            groups,
            context,
            form_state,
            action: format!("{}{}", context.base, in_place(context, &path)),
            path,
            rules,
            warnings,
            suggestions,
            replay: None,
            may_edit,
        })
    }

    fn uses(&self, pack: &Pack) -> bool {
        self.rules.packs.iter().flatten().any(|it| it == pack)
    }

    fn typed(&self, name: &str) -> &str {
        self.form_state.text(FORM, name, "")
    }

    fn has_any(&self, names: &[&str]) -> bool {
        names.iter().any(|name| !self.typed(name).is_empty())
    }

    fn meters(&self, entry: &Entry) -> Meters {
        let used = self.used.as_ref();
        used.map(|it| Meters::of(entry, it)).unwrap_or_default()
    }

    /// The budgets that the rules for all agents give this one.
    fn shared(&self) -> &[Entry] {
        self.used.as_ref().map_or(&[], |it| &it.shared)
    }

    /// The words and the use of the fullest of them.
    fn shared_budgets(&self) -> Vec<(String, Meters)> {
        let mut budgets = Vec::from_iter(self.shared().iter().map(|it| (it, self.meters(it))));
        budgets.sort_by(|one, other| other.1.fullest().total_cmp(&one.1.fullest()));
        (budgets.into_iter().take(LISTED))
            .map(|(entry, meters)| (summary(Effect::Allow, entry), meters))
            .collect()
    }

    /// Those of recent calls of the tool that the form names.
    fn arguments(&self) -> Vec<SampleArgument> {
        let server = Some(input::trim(self.typed("server"))).filter(|it| !it.is_empty());
        self.samples
            .arguments(input::trim(self.typed("pattern")), server)
    }

    fn picked(&self) -> Option<SampleArgument> {
        let mut arguments = self.arguments().into_iter();
        arguments.find(|it| it.pointer == self.typed("pick"))
    }

    fn picked_recipients(&self) -> Option<SampleArgument> {
        self.picked().filter(|it| it.kind == ValueType::Recipients)
    }

    fn mail_to(&self) -> String {
        match (self.typed("mail_to"), self.picked_recipients()) {
            ("", Some(recipients)) => recipients.domain().to_owned(),
            (typed, _) => typed.to_owned(),
        }
    }

    /// The rows that were typed, then one for the argument that was picked, and then an empty one.
    fn conditions(&self) -> Vec<ConditionRow<'_>> {
        let [args, ops, values, ticked] = ["when_arg", "when_op", "when_value", "when_optional"]
            .map(|name| self.form_state.all(FORM, name));
        let typed = args.into_iter().zip(ops).zip(values).enumerate();
        let mut rows = Vec::from_iter(typed.map(|(row, ((arg, op), value))| ConditionRow {
            arg: arg.to_owned(),
            op,
            value: value.to_owned(),
            is_optional: ticked.iter().any(|it| it.parse::<usize>() == Ok(row)),
            is_new: false,
        }));
        rows.retain(|it| !it.arg.is_empty() || !it.value.is_empty());
        let picked = self.picked().filter(|it| it.kind != ValueType::Recipients);
        rows.extend(picked.map(|it| {
            let op = match (it.kind, self.typed("effect")) {
                (ValueType::Number, "deny" | "escalate") => Op::Gte,
                (ValueType::Number, _) => Op::Lte,
                _ => Op::Eq,
            };
            ConditionRow {
                arg: it.label(),
                op: op.as_str(),
                value: it.value,
                is_optional: false,
                is_new: true,
            }
        }));
        let empty = || ConditionRow {
            op: Op::Lte.as_str(),
            ..ConditionRow::default()
        };
        rows.resize_with(rows.len().max(1) + 1, empty);
        rows
    }

    /// The replay, if it is of this form.
    fn replay_of(&self, form: &str) -> Preview<'_> {
        Preview {
            context: self.context,
            replay: self.replay.as_ref().filter(|_| self.form_state.is(form)),
        }
    }

    /// In the order that the gate reads them.
    fn page(&self) -> Paged<(Effect, &Entry)> {
        let words = |&(effect, entry): &(Effect, &Entry)| {
            let [name, about] =
                [&entry.name, &entry.description].map(|it| it.as_deref().unwrap_or(""));
            format!(
                "{} {name} {} {about}",
                badge(effect).0,
                summary(effect, entry)
            )
        };
        Paged::of(self.context, self.rules.entries().collect(), words)
    }

    fn row(&self, &(effect, entry): &(Effect, &Entry)) -> Row {
        Row {
            effect: badge(effect).0,
            tone: badge(effect).1,
            words: summary(effect, entry),
            name: entry.name.clone(),
            description: entry.description.clone(),
            handle: handle(effect, entry),
            is_locked: entry.approval.is_some() && self.groups.is_none(),
            meters: self.meters(entry),
            has_budget: entry.budget.is_some(),
        }
    }

    /// The rules as JSON, with an entry on each line, and their version. `None` if that is too much for a page.
    fn source(&self) -> Option<(String, String)> {
        let was_sent = self.form_state.is("rules");
        let all = (was_sent || is_short(&self.rules)).then(|| self.rules.lists())?;
        let lists = all.sides().map(|(effect, entries)| {
            let lines: Vec<_> = entries
                .iter()
                .map(|entry| format!("\n    {}", json(entry)))
                .collect();
            let end = if lines.is_empty() { "" } else { "\n  " };
            format!("  \"{effect}\": [{}{end}]", lines.join(","))
        });
        let packs = all.packs.as_ref().filter(|it| !it.is_empty());
        let packs = packs.map(|it| format!(",\n  \"packs\": {}", json(it)));
        let source = format!("{{\n{}{}\n}}", lists.join(",\n"), packs.unwrap_or_default());
        (was_sent || source.len() <= LONGEST_JSON).then(|| (source, all.tag()))
    }
}

/// What a change would have done to recent calls.
#[derive(Template)]
#[template(path = "policy/replay.html")]
struct Preview<'a> {
    context: &'a PageContext,
    replay: Option<&'a RulesReplay>,
}

impl HtmlSafe for Preview<'_> {}

fn route_badge(route: &Route) -> (&'static str, &'static str) {
    match route {
        Route::Pass => ("would pass", "good"),
        Route::Ask => ("would ask", "info"),
        Route::Decline => ("would be declined", "bad"),
    }
}

/// How many calls would change to each route, where any would.
fn changes(replay: &RulesReplay) -> Vec<(u32, Route)> {
    let counts = [replay.would_pass, replay.would_ask, replay.would_decline];
    let routes = counts
        .into_iter()
        .zip([Route::Pass, Route::Ask, Route::Decline]);
    routes.filter(|it| it.0 > 0).collect()
}

/// The name of the buttons that have no form to fill in: Remove, Undo and Restore.
pub(crate) const BUTTONS: &str = "rule buttons";
