//! `compare --plot`: recall against time, as SVG.

use plotters::prelude::*;

use crate::error::{Error, Result};
use crate::join::Compared;

const METHODS: [(&str, RGBColor); 4] = [
    ("exact", RGBColor(0, 0, 0)),
    ("sampled", RGBColor(0, 114, 178)),
    ("estimate", RGBColor(213, 94, 0)),
    ("baseline", RGBColor(120, 120, 120)),
];

pub(crate) fn recall_against_time(comparison: &Compared) -> Result<String> {
    let mut svg = String::new();
    draw(comparison, &mut svg).map_err(|error| Error::failed(format!("cannot draw the plot: {error}")))?;
    Ok(svg)
}

fn draw(comparison: &Compared, svg: &mut String) -> Result<(), Box<dyn std::error::Error>> {
    let summary = &comparison.summary;
    let page = SVGBackend::with_string(svg, (720, 440)).into_drawing_area();
    page.fill(&WHITE)?;
    let slowest = comparison.trials.iter().map(|trial| trial.seconds).fold(0.001, f64::max);
    let title = format!("{} rows, {}, φ = {}", indicatif::HumanCount(summary.rows), summary.tokens, summary.phi);
    let mut chart = ChartBuilder::on(&page)
        .caption(title, ("sans-serif", 20))
        .margin(16)
        .x_label_area_size(44)
        .y_label_area_size(52)
        .build_cartesian_2d(0.0..1.15 * slowest, 0.0..1.08)?;
    let recall = if comparison.stride == 1 { "recall" } else { "recall, against a probe" };
    chart
        .configure_mesh()
        .max_light_lines(0)
        .label_style(("sans-serif", 15))
        .x_desc("seconds")
        .y_desc(recall)
        .draw()?;
    for (name, colour) in METHODS {
        let trials = comparison.trials.iter().filter(|trial| trial.method.name() == name);
        if trials.clone().next().is_none() {
            continue;
        }
        let line = LineSeries::new(trials.clone().map(|trial| (trial.seconds, trial.recall)), colour.stroke_width(2));
        chart.draw_series(line)?.label(name).legend(move |(x, y)| Circle::new((x + 10, y), 4, colour.filled()));
        chart.draw_series(trials.map(|trial| {
            let (label, place) = match trial.method.sample() {
                Some(sample) => (format!("S = {}", sample.0), (6, 6)),
                None => (name.to_owned(), (-14, -18)),
            };
            EmptyElement::at((trial.seconds, trial.recall))
                + Circle::new((0, 0), 4, colour.filled())
                + Text::new(label, place, ("sans-serif", 14).into_font().color(&colour))
        }))?;
    }
    let mut legend = chart.configure_series_labels();
    legend.position(SeriesLabelPosition::MiddleLeft).label_font(("sans-serif", 15)).background_style(WHITE).draw()?;
    Ok(page.present()?)
}
