//! The results as Markdown.

use super::contender::{Contender, Setting};
use super::counts::PairCounts;
use super::wilcoxon::p_less;

/// A method's best setting on each training set.
pub(super) struct Fitted<'a> {
    pub contender: &'a Contender,
    pub settings: Vec<Setting>,
}

/// A method's counts on each evaluation set.
pub(super) struct Evaluated {
    pub name: &'static str,
    pub counts: Vec<PairCounts>,
}

/// A method's counts at the paper's mean parameters, for each way of sampling.
pub(super) struct Unfitted {
    pub name: &'static str,
    pub by_product: Vec<PairCounts>,
    pub by_offer: Vec<PairCounts>,
    pub whole: Vec<PairCounts>,
}

pub(super) fn all(fitted: &[Fitted], evaluated: &[Evaluated], unfitted: &[Unfitted]) -> String {
    [best_settings(fitted), performance(evaluated), significance(evaluated), sampling(unfitted)].join("\n")
}

fn best_settings(fitted: &[Fitted]) -> String {
    let row = |Fitted { contender, settings }: &Fitted| {
        let column = |value: fn(&Setting) -> f64| mean_and_deviation(&settings.iter().map(value).collect::<Vec<_>>());
        let mut parameters = [
            column(|best| best.parameters.alpha),
            column(|best| best.parameters.beta),
            column(|best| best.parameters.gamma),
            column(|best| best.parameters.mu),
        ];
        parameters[contender.parameter_count()..].fill(String::new());
        (contender.name, parameters.into_iter().chain([column(|best| best.epsilon)]).collect())
    };
    let title = "Tables 1 to 3: mean ± standard deviation of the best values on the training sets";
    table(title, &["α", "β", "γ", "μ", "ε"], fitted.iter().map(row))
}

fn performance(evaluated: &[Evaluated]) -> String {
    let row = |Evaluated { name, counts }: &Evaluated| {
        let measures = [PairCounts::f1, PairCounts::precision, PairCounts::recall];
        (*name, measures.map(|measure| mean_and_deviation(&each(counts, measure))).to_vec())
    };
    let title = "Table 4: mean ± standard deviation on the evaluation sets";
    table(title, &["F1", "Precision", "Recall"], evaluated.iter().map(row))
}

fn significance(evaluated: &[Evaluated]) -> String {
    let f1 = |method: &Evaluated| each(&method.counts, PairCounts::f1);
    let cell = |row: &Evaluated, column: &Evaluated| {
        if row.name == column.name { String::new() } else { format!("{:.3}", p_less(&f1(row), &f1(column))) }
    };
    let names: Vec<_> = evaluated.iter().map(|method| method.name).collect();
    let rows = evaluated.iter().map(|row| (row.name, evaluated.iter().map(|column| cell(row, column)).collect()));
    table("Table 5: one-sided Wilcoxon p-values, for the row's F1 being less than the column's", &names, rows)
}

fn sampling(unfitted: &[Unfitted]) -> String {
    let row = |method: &Unfitted| {
        let samples = [&method.by_product, &method.by_offer, &method.whole];
        (method.name, samples.map(|counts| format!("{:.3}", mean(&each(counts, PairCounts::f1)))).to_vec())
    };
    let columns = ["Products drawn", "Offers drawn", "All offers"];
    table("Mean F1 at the paper's mean parameters", &columns, unfitted.iter().map(row))
}

fn table<'a>(title: &str, columns: &[&str], rows: impl Iterator<Item = (&'a str, Vec<String>)>) -> String {
    let head = format!("## {title}\n\n| Method | {} |\n|---|{}\n", columns.join(" | "), "---|".repeat(columns.len()));
    std::iter::once(head).chain(rows.map(|(name, cells)| format!("| {name} | {} |\n", cells.join(" | ")))).collect()
}

fn each(counts: &[PairCounts], measure: fn(&PairCounts) -> f64) -> Vec<f64> {
    counts.iter().map(measure).collect()
}

fn mean(values: &[f64]) -> f64 {
    values.iter().sum::<f64>() / values.len() as f64
}

fn mean_and_deviation(values: &[f64]) -> String {
    let mean = mean(values);
    let variance = values.iter().map(|value| (value - mean).powi(2)).sum::<f64>() / (values.len() as f64 - 1.0);
    format!("{mean:.3} ± {:.3}", variance.sqrt())
}
