//! `nexusgen costs`.

use serde_json::json;

use super::project::Input;
use super::terminal::{self, BOLD, Verdict};
use crate::diagnostic::{Diagnostics, OneLine};
use crate::ir::{Api, Operation, Window};
use crate::nexus::tiers::Tier;

pub(super) fn run(input: Input, json: bool) -> Result<Verdict, Diagnostics> {
    let (api, warnings) = input.config()?.lower()?;
    terminal::report(&warnings);
    match json {
        true => terminal::print_json(&api.operations.iter().map(entry).collect::<Vec<_>>())?,
        false => terminal::print(&table(&api))?,
    }
    Ok(Verdict::Fine)
}

fn entry(operation: &Operation) -> serde_json::Value {
    let cost = &operation.cost;
    json!({
        "operation_id": operation.id,
        "method": operation.method.as_str(),
        "path": operation.path,
        "weight": cost.weight,
        "formula": cost.formula.as_ref().map(|formula| &formula.source),
        "bucket": cost.bucket.as_str(),
    })
}

fn table(api: &Api) -> String {
    let tiers: &[Tier] = if api.nexus { &Tier::ALL } else { &[] };
    let heading = ["Operation", "Route", "Bucket", "Weight"]
        .map(str::to_owned)
        .into_iter();
    let mut rows = vec![
        heading
            .chain(tiers.iter().map(|tier| format!("{tier}/s")))
            .chain(api.windows.first().map(|_| "Calls".to_owned()))
            .collect::<Vec<_>>(),
    ];
    let mut formulas = String::new();
    for operation in &api.operations {
        let (id, cost) = (OneLine(&operation.id), &operation.cost);
        let weight = cost.weight_for(1);
        let mut row = vec![
            id.to_string(),
            format!("{} {}", operation.method, OneLine(&operation.path)),
            cost.bucket.to_string(),
            weight.to_string(),
        ];
        row.extend(
            tiers
                .iter()
                .map(|tier| tier.rate(cost.bucket, weight).to_string()),
        );
        row.extend(Window::find(&api.windows, cost.bucket).map(|window| window.rate(weight)));
        if let Some(formula) = &cost.formula {
            row[3].insert(0, '*');
            formulas += &format!(
                "* {id} costs {}; the row is for one item.\n",
                OneLine(&formula.source)
            );
        }
        rows.push(row);
    }
    let width = |column: usize| {
        rows.iter()
            .map(|row| row[column].chars().count())
            .max()
            .unwrap_or(0)
            .min(120)
    };
    let widths: Vec<usize> = (0..rows[0].len()).map(width).collect();
    let line = |row: &Vec<String>| {
        let cells = row.iter().zip(&widths).enumerate();
        let cells = cells.map(|(column, (cell, &width))| {
            if column < 3 {
                format!("{cell:<width$}")
            } else {
                format!("{cell:>width$}")
            }
        });
        cells.collect::<Vec<_>>().join("  ")
    };
    let mut text = format!("{BOLD}{}{BOLD:#}\n", line(&rows[0]));
    text.extend(rows[1..].iter().map(|row| line(row) + "\n"));
    if api.nexus {
        formulas += "Calls per second are each tier's default, for an operation that has its bucket to itself.\n";
    }
    if formulas.is_empty() {
        text
    } else {
        text + "\n" + &formulas
    }
}
