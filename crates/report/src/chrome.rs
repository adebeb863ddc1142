//! A trace in the format of Chrome's and Perfetto's viewers.

use clpace_results::{SpanKind, TraceResult};
use serde_json::json;

/// The Trace Event Format, with a thread for each queue. Commands that overlap get further threads, since a
/// viewer takes overlap on one for nesting.
pub fn chrome_trace(result: &TraceResult) -> String {
    let (mut tracks, mut events) = (Vec::<(u64, u64)>::new(), Vec::new());
    for span in &result.timeline {
        let free = tracks.iter().position(|&(queue, until)| queue == span.queue && until <= span.start_ns);
        let track = free.unwrap_or_else(|| {
            let name = if span.kind == SpanKind::Build { "builds".into() } else { format!("queue {}", span.queue) };
            tracks.push((span.queue, 0));
            events.push(json!({ "ph": "M", "name": "thread_name", "pid": 1, "tid": tracks.len(), "args": { "name": name } }));
            tracks.len() - 1
        });
        tracks[track].1 = span.start_ns.saturating_add(span.ns);
        let [start, length] = [span.start_ns, span.ns].map(|ns| ns as f64 / 1000.0);
        events.push(json!({ "ph": "X", "name": span.name, "cat": span.kind, "pid": 1, "tid": track + 1, "ts": start, "dur": length }));
    }
    json!({ "traceEvents": events, "displayTimeUnit": "ns" }).to_string()
}
