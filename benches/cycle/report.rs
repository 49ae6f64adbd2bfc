//! Prints figures, and sums samples up.

#[derive(Clone, Copy)]
pub enum Target {
    AtLeast(f64),
    AtMost(f64),
    Under(f64),
}

/// A figure that has no target.
pub fn figure(what: &str, value: f64, unit: &str) {
    println!("  {what:<58}{value:>10.2} {unit}");
}

pub fn judged(what: &str, value: f64, unit: &str, target: Target) {
    let (met, words, limit) = match target {
        Target::AtLeast(limit) => (value >= limit, "at least", limit),
        Target::AtMost(limit) => (value <= limit, "at most", limit),
        Target::Under(limit) => (value < limit, "under", limit),
    };
    let verdict = if met { "met" } else { "MISSED" };
    figure(
        what,
        value,
        &format!("{unit:<9}{verdict}: {words} {limit:.2}"),
    );
}

/// The least sample that `share` of the samples do not exceed.
pub fn percentile(samples: &[f64], share: f64) -> f64 {
    let mut sorted = samples.to_vec();
    sorted.sort_by(f64::total_cmp);
    sorted[(share * sorted.len() as f64).ceil() as usize - 1]
}

pub fn median(samples: &[f64]) -> f64 {
    percentile(samples, 0.5)
}

pub fn millis(span: std::time::Duration) -> f64 {
    span.as_secs_f64() * 1000.0
}
