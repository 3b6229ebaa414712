//! An audit in words, and as one page that needs no script and shows no row.

use indicatif::HumanCount;
use plotters::prelude::*;

use crate::audit::{Estimate, Fate, Interval};
use crate::error::{Error, Result};

const BLIND_SPOT: &str = "The sample has only pairs whose texts are somewhat alike or that share a rare value. True pairs that have \
    nothing in common, such as translations, are not counted, so recall may be lower than this. The answers are taken to be right.";

fn percent(Interval { estimate, low, high }: Interval) -> String {
    format!("{:.1}% ({:.1}% to {:.1}%)", 100.0 * estimate, 100.0 * low, 100.0 * high)
}

impl Estimate {
    /// Each figure with its name and what it means.
    fn figures(&self) -> [(&'static str, String, &'static str); 3] {
        let Interval { estimate, low, high } = self.duplicates_left;
        let [estimate, low, high] = [estimate, low, high].map(|pairs| HumanCount(pairs.round() as u64));
        [
            ("precision", percent(self.precision), "of the linked pairs are true"),
            ("recall", percent(self.recall), "of the true pairs are linked"),
            ("duplicates left", format!("{estimate} ({low} to {high})"), "true pairs are not linked"),
        ]
    }

    fn basis(&self) -> String {
        let more = match self.answers_to_halve {
            0 => "Every pair that the audit can see has been judged.".to_owned(),
            more => format!("About {} more would halve them.", HumanCount(more as u64)),
        };
        let others = match self.other_answers {
            0 => String::new(),
            others => {
                format!(" {others} answer(s) are on pairs that this result would not have drawn, and are not used.")
            }
        };
        format!("From {} answers on {}, with 95% intervals. {more}{others}", HumanCount(self.answers as u64), self.date)
    }

    pub(crate) fn in_words(&self) -> String {
        let lines = self.figures().map(|(name, figure, meaning)| format!("{name:<17}{figure} {meaning}\n"));
        format!("{}{}\n{BLIND_SPOT}", lines.concat(), self.basis())
    }

    pub(crate) fn page(&self, sources: &[String], rows: usize) -> Result<String> {
        let failed =
            |error: &dyn std::fmt::Display| Error::failed(format!("cannot make the page of the audit: {error}"));
        let mut plot = String::new();
        self.draw(&mut plot).map_err(|error| failed(&error))?;
        let strata = self.strata.iter().map(|it| {
            let fate = match it.fate {
                Fate::Linked => "Linked",
                Fate::Refused => "Compared, and not linked",
                Fate::Unseen => "Never compared",
            };
            (fate, format!("{:.3}", it.score), HumanCount(it.pairs.round() as u64).to_string(), it.answers, it.same)
        });
        let values = minijinja::context! {
            sources => sources.join(", "),
            rows => HumanCount(rows as u64).to_string(),
            figures => self.figures(),
            basis => self.basis(),
            blind_spot => BLIND_SPOT,
            plot => minijinja::Value::from_safe_string(plot),
            strata => Vec::from_iter(strata),
        };
        minijinja::Environment::new()
            .render_named_str("audit.html", include_str!("audit.html"), values)
            .map_err(|error| failed(&error))
    }

    fn draw(&self, svg: &mut String) -> Result<(), Box<dyn std::error::Error>> {
        let page = SVGBackend::with_string(svg, (640, 340)).into_drawing_area();
        let mut chart = ChartBuilder::on(&page)
            .margin(12)
            .x_label_area_size(44)
            .y_label_area_size(44)
            .build_cartesian_2d(0.0..1.0, 0.0..1.0)?;
        chart.configure_mesh().max_light_lines(0).label_style(("sans-serif", 15)).x_desc("threshold").draw()?;
        for (is_recall, name, colour) in
            [(false, "precision", RGBColor(0, 114, 178)), (true, "recall", RGBColor(213, 94, 0))]
        {
            let points = self
                .by_threshold
                .iter()
                .map(|&(at, precision, recall)| (at, if is_recall { recall } else { precision }));
            let band =
                points.clone().map(|(at, it)| (at, it.low)).chain(points.clone().rev().map(|(at, it)| (at, it.high)));
            chart.draw_series([Polygon::new(Vec::from_iter(band), colour.mix(0.15))])?;
            let line = LineSeries::new(points.map(|(at, it)| (at, it.estimate)), colour.stroke_width(2));
            chart.draw_series(line)?.label(name).legend(move |(x, y)| Circle::new((x + 10, y), 4, colour.filled()));
        }
        chart
            .configure_series_labels()
            .position(SeriesLabelPosition::LowerMiddle)
            .label_font(("sans-serif", 15))
            .draw()?;
        Ok(page.present()?)
    }
}
