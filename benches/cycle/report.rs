//! Prints figures, and sums samples up.

pub fn figure(what: &str, value: f64, unit: &str) {
    println!("  {what:<58}{value:>10.2} {unit}");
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

/// Prints how long `samples`, in milliseconds, took on `database`.
pub fn times_on(database: &str, samples: &[f64]) {
    for (name, share) in [("median", 0.5), ("p99", 0.99), ("slowest", 1.0)] {
        figure(
            &format!("{database}: {name}"),
            percentile(samples, share),
            "ms",
        );
    }
}

pub fn millis(span: std::time::Duration) -> f64 {
    span.as_secs_f64() * 1000.0
}
