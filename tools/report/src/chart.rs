//! The comparisons as a chart: a panel for each size, a row for each kernel, a dot for each peer.

use std::path::Path;

use anyhow::Result;
use plotters::prelude::*;

use crate::results::{Kind, Results};

const SIZES: [&str; 3] = ["small", "medium", "large"];
/// For each kind of peer. They stay apart with any kind of colour blindness.
const COLOURS: [RGBColor; 4] =
    [RGBColor(230, 159, 0), RGBColor(86, 180, 233), RGBColor(204, 121, 167), RGBColor(0, 0, 0)];
const LOSS: RGBColor = RGBColor(253, 228, 225);
const FONT: (&str, u32) = ("sans-serif", 15);
const NAMES_WIDTH: u32 = 150;
const PANEL_WIDTH: u32 = 270;

pub fn draw(results: &Results, path: &Path) -> Result<()> {
    let rows = results.jobs.len() as i32;
    let size = (NAMES_WIDTH + 3 * PANEL_WIDTH, 90 + 20 * rows as u32);
    let page = SVGBackend::new(path, size).into_drawing_area();
    page.fill(&WHITE)?;

    let ratios = results.jobs.iter().flat_map(|(_, job)| Kind::ALL.map(|kind| job.ratios(&[kind])));
    let (low, high) = ratios.flatten().fold((0.5, 2.0), |(low, high), r| (r.min(low), r.max(high)));
    let (low, high) = (low.log2() - 0.3, high.log2() + 0.3);
    // The first job is at the top.
    let name =
        |row: &i32| results.jobs.get((rows - 1 - row) as usize).map(|(name, _)| name.clone());

    let edges = [1, 2].map(|panels| NAMES_WIDTH + panels * PANEL_WIDTH);
    for (size, panel) in page.split_by_breakpoints(edges, [0; 0]).iter().enumerate() {
        let mut chart = ChartBuilder::on(panel)
            .caption(SIZES[size], FONT)
            .margin(8)
            .x_label_area_size(40)
            .y_label_area_size(if size == 0 { NAMES_WIDTH } else { 0 })
            .build_cartesian_2d(low..high, -1..rows)?;
        chart.draw_series([Rectangle::new([(low, -1), (0.0, rows)], LOSS.filled())])?;
        chart
            .configure_mesh()
            .max_light_lines(1)
            .light_line_style(TRANSPARENT)
            .label_style(FONT)
            .x_desc("peer's time / kernel's time")
            .x_label_formatter(&|power| format!("{}×", power.exp2()))
            .y_labels(rows as usize + 2)
            .y_label_formatter(&|row| name(row).unwrap_or_default())
            .draw()?;
        for (kind, colour) in Kind::ALL.into_iter().zip(COLOURS) {
            // A later dot is smaller, so that it does not hide an earlier one.
            let (radius, style) = (6 - kind as u32, colour.filled());
            let dot = move |at| Circle::new(at, radius, style);
            let dots = results.jobs.iter().zip((0..rows).rev()).filter_map(|((_, job), row)| {
                let ratio = *job.ratios(&[kind]).get(size)?;
                Some(Circle::new((ratio.log2(), row), radius, style))
            });
            chart.draw_series(dots)?.label(kind.title()).legend(dot);
        }
        if size == 0 {
            let mut legend = chart.configure_series_labels();
            legend.position(SeriesLabelPosition::LowerRight).label_font(FONT).legend_area_size(12);
            legend.background_style(WHITE).border_style(BLACK).draw()?;
        }
    }
    Ok(page.present()?)
}
