//! The running counts as CSV, and as a grid of charts: a row for each workload, a column for each client.

use crate::clients::Contender;
use crate::workloads::Workload;

const ACCEPTED: &str = "#1f6fb2";
const REFUSED: &str = "#d1361f";
/// The size of one chart's axes, and of the cell that holds it.
const CHART: (f64, f64) = (250.0, 100.0);
const CELL: (f64, f64) = (300.0, 172.0);
/// Where the grid begins.
const ORIGIN: (f64, f64) = (62.0, 62.0);

/// The gateway's counts at one moment of one run.
#[derive(Clone, Copy)]
pub struct Sample {
    pub workload: &'static Workload,
    pub contender: Contender,
    pub seconds: f64,
    pub accepted: usize,
    pub refused: usize,
}

pub fn csv(samples: &[Sample]) -> String {
    let line = |sample: &Sample| {
        let Sample {
            workload,
            contender,
            seconds,
            accepted,
            refused,
        } = sample;
        format!(
            "{},{},{seconds:.3},{accepted},{refused}\n",
            workload.name,
            contender.name()
        )
    };
    "workload,client,seconds,accepted,refused\n".to_owned()
        + &samples.iter().map(line).collect::<String>()
}

pub fn svg(samples: &[Sample]) -> String {
    let legend = format!(
        r#"Calls <tspan fill="{ACCEPTED}">accepted</tspan> and <tspan fill="{REFUSED}">refused with a 429</tspan>, as running totals. The dashed line is all the calls asked for; those never accepted are lost."#
    );
    let mut parts = vec![text(ORIGIN.0, 22.0, r#"font-size="13""#, &legend)];
    let (width, mut height) = (ORIGIN.0 + 3.0 * CELL.0 - 20.0, ORIGIN.1);
    for (row, runs) in samples
        .chunk_by(|a, b| a.workload.name == b.workload.name)
        .enumerate()
    {
        let (workload, top) = (runs[0].workload, ORIGIN.1 + CELL.1 * row as f64);
        let seconds = runs
            .iter()
            .map(|sample| sample.seconds)
            .fold(1.0, f64::max)
            .ceil();
        let calls = runs
            .iter()
            .map(|sample| sample.refused)
            .fold(workload.calls(), usize::max);
        parts.push(text(
            ORIGIN.0,
            top + 10.0,
            r#"font-size="12" font-weight="bold""#,
            workload.title,
        ));
        for (column, run) in runs.chunk_by(|a, b| a.contender == b.contender).enumerate() {
            let left = ORIGIN.0 + CELL.0 * column as f64;
            if row == 0 {
                parts.push(text(
                    left,
                    top - 12.0,
                    r#"font-size="14" font-weight="bold""#,
                    run[0].contender.title(),
                ));
            }
            parts.push(format!(
                r#"<g transform="translate({left} {})">"#,
                top + 34.0
            ));
            parts.extend(chart(run, seconds, calls, column == 0));
            parts.push("</g>".to_owned());
        }
        height = top + CELL.1;
    }
    picture(width, height, &parts)
}

fn picture(width: f64, height: f64, parts: &[String]) -> String {
    format!(
        "<svg xmlns=\"http://www.w3.org/2000/svg\" width=\"{width}\" height=\"{height}\" viewBox=\"0 0 {width} {height}\" \
         font-family=\"sans-serif\" font-size=\"11\" fill=\"#222\">\n<rect width=\"100%\" height=\"100%\" fill=\"white\"/>\n{}\n</svg>\n",
        parts.join("\n")
    )
}

/// One run, on axes that end at `seconds` and `calls`.
fn chart(run: &[Sample], seconds: f64, calls: usize, with_scale: bool) -> Vec<String> {
    let (width, height) = CHART;
    let y = |count: usize| height * (1.0 - count as f64 / calls as f64);
    let curve = |colour: &str, thickness: u8, count: fn(&Sample) -> usize| {
        let point = |sample: &Sample| {
            format!(
                "{:.1},{:.1}",
                width * sample.seconds / seconds,
                y(count(sample))
            )
        };
        let points = run.iter().map(point).collect::<Vec<_>>().join(" ");
        format!(
            r#"<polyline points="{points}" fill="none" stroke="{colour}" stroke-width="{thickness}" stroke-linejoin="round"/>"#
        )
    };
    let Sample {
        workload,
        accepted,
        refused,
        ..
    } = run[run.len() - 1];
    let asked = workload.calls();
    let outcome = format!(
        r#"<tspan fill="{ACCEPTED}">{accepted} accepted</tspan>, <tspan fill="{REFUSED}">{refused} refused</tspan>, {} lost"#,
        asked.saturating_sub(accepted)
    );
    let mut parts = vec![
        format!(r##"<path d="M0 0V{height}H{width}" fill="none" stroke="#999"/>"##),
        format!(
            r##"<path d="M0 {:.1}H{width}" stroke="#999" stroke-dasharray="3 3"/>"##,
            y(asked)
        ),
        // Thicker, so that it shows where the two coincide.
        curve(REFUSED, 3, |sample| sample.refused),
        curve(ACCEPTED, 2, |sample| sample.accepted),
        text(0.0, -7.0, "", &outcome),
    ];
    let step = if seconds > 12.0 { 5 } else { 2 };
    for tick in (0..=seconds as usize).step_by(step) {
        parts.push(text(
            width * tick as f64 / seconds,
            height + 15.0,
            r#"text-anchor="middle""#,
            &format!("{tick} s"),
        ));
    }
    if with_scale {
        parts.extend([0, asked].map(|count| {
            text(
                -6.0,
                y(count) + 4.0,
                r#"text-anchor="end""#,
                &count.to_string(),
            )
        }));
    }
    parts
}

fn text(x: f64, y: f64, attributes: &str, content: &str) -> String {
    format!(r#"<text x="{x:.1}" y="{y:.1}" {attributes}>{content}</text>"#)
}

/// Orders a second, as a bar for each client.
pub fn bars(rates: &[(String, f64)]) -> String {
    let title =
        "Orders a second on one Pro account, from 120 tasks that each place one after another";
    let mut parts = vec![text(12.0, 22.0, r#"font-size="13""#, title)];
    let most = rates.iter().map(|(_, rate)| *rate).fold(1.0, f64::max);
    for (row, (name, rate)) in rates.iter().enumerate() {
        let (top, length) = (38.0 + 24.0 * row as f64, 400.0 * rate / most);
        parts.push(text(232.0, top + 13.0, r#"text-anchor="end""#, name));
        parts.push(format!(
            r#"<rect x="240" y="{top}" width="{length:.1}" height="18" fill="{ACCEPTED}"/>"#
        ));
        parts.push(text(246.0 + length, top + 13.0, "", &format!("{rate:.0}")));
    }
    picture(690.0, 46.0 + 24.0 * rates.len() as f64, &parts)
}
