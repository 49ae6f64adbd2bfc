//! Assigns voters to the terms of a ballot, so that as much is met as can be.
//!
//! One yes counts for several terms only if every two of them share a name. That makes this more
//! than a matching of people to places, so it keeps each score that some assignment reaches.

use std::cmp::Reverse;
use std::collections::BTreeSet;

use super::ballot::Term;

/// Bounds the work on a ballot with dozens of terms. What is dropped can only lower a count.
const MOST_KEPT: usize = 1024;

/// How many yeses each term has, up to the number that it needs.
type Score = Vec<usize>;

pub(super) struct Fit<'a> {
    terms: &'a [Term],
    /// Best first. Of equal ones, the first favours the earlier terms.
    scores: Vec<Score>,
}

impl<'a> Fit<'a> {
    /// Each voter is given as the positions of the terms that they may vote for.
    pub fn of(terms: &'a [Term], voters: impl IntoIterator<Item = Vec<usize>>) -> Self {
        let mut fit = Self {
            terms,
            scores: vec![vec![0; terms.len()]],
        };
        let needed: usize = terms.iter().map(|it| it.approval.needed()).sum();
        for voter in voters {
            if total(fit.best()) == needed {
                break;
            }
            let reached = BTreeSet::from_iter(fit.with(&voter).into_iter().map(|(_, score)| score));
            fit.scores = reached.into_iter().rev().collect();
            fit.scores.sort_by_key(|it| Reverse(total(it)));
            fit.scores.truncate(MOST_KEPT);
        }
        fit
    }

    pub(crate) fn best(&self) -> &[usize] {
        &self.scores[0]
    }

    /// The terms for which the yes of one more voter would bring the whole nearer.
    pub(crate) fn helped_by(&self, voter: &[usize]) -> BTreeSet<usize> {
        let best = total(self.best());
        let steps = self.with(voter).into_iter();
        let better = steps.filter(|(_, after)| total(after) > best);
        let raised = |(before, after): (&Score, Score)| {
            Vec::from_iter((0..after.len()).filter(|at| after[*at] > before[*at]))
        };
        better.flat_map(raised).collect()
    }

    /// Each score, and what it becomes in each way that the voter's yes can be counted.
    fn with(&self, voter: &[usize]) -> Vec<(&Score, Score)> {
        let mut steps = Vec::new();
        for way in self.ways_to_count(voter) {
            for before in &self.scores {
                let mut after = before.clone();
                for &at in &way {
                    after[at] = self.terms[at].approval.needed().min(after[at] + 1);
                }
                steps.push((before, after));
            }
        }
        steps
    }

    /// The largest sets of the voter's terms that one yes may count for together.
    fn ways_to_count(&self, voter: &[usize]) -> Vec<Vec<usize>> {
        let mut ways = vec![Vec::new()];
        for &term in voter {
            let approval = &self.terms[term].approval;
            let fits = |other: &usize| approval.shares_a_name_with(&self.terms[*other].approval);
            let joined =
                |way: &Vec<usize>| Vec::from_iter(way.iter().copied().filter(fits).chain([term]));
            let all = BTreeSet::from_iter(ways.iter().map(joined).chain(ways.iter().cloned()));
            let is_largest = |way: &&Vec<usize>| {
                !all.iter()
                    .any(|other| other.len() > way.len() && way.iter().all(|it| other.contains(it)))
            };
            ways = Vec::from_iter(all.iter().filter(is_largest).take(MOST_KEPT).cloned());
        }
        ways
    }
}

fn total(score: &[usize]) -> usize {
    score.iter().sum()
}
