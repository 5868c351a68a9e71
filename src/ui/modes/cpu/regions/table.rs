//! The columns of the tree of regions.

use egui::{Color32, vec2};

use crate::analysis::cpu::regions::{Rate, Region, Regions, Spread};
use crate::base::units;
use crate::model::Kind;
use crate::ui::kit::colors;
use crate::ui::kit::widgets::Icon;
use crate::ui::state::Scene;
use crate::ui::table::old_grid::{Cell, Column, Exact};

const INDENT: f32 = 16.0;
/// Deeper regions are not indented further.
const MAX_INDENTS: usize = 12;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Fold {
    Open,
    Closed,
}

#[derive(Clone, Copy)]
pub enum Field {
    Name,
    Calls,
    Total,
    Bar,
    Own,
    Rate(Rate),
    Threads,
    Ranks,
}

/// From the table's left edge to the middle of a region's arrow.
pub fn arrow_offset(region: &Region) -> f32 {
    indent(region) + 20.0
}

fn indent(region: &Region) -> f32 {
    region.depth.min(MAX_INDENTS) as f32 * INDENT
}

impl Field {
    /// Those for which some region has a value.
    pub fn all_for(regions: &Regions) -> Vec<Self> {
        let any = |test: fn(&Region) -> bool| regions.list.iter().any(|region| test(region));
        let mut fields = vec![Self::Name, Self::Calls, Self::Total];
        fields.extend((regions.list.len() > 1).then_some(Self::Bar));
        fields.extend(any(|region| region.has_children).then_some(Self::Own));
        fields.extend(regions.rates().into_iter().map(Self::Rate));
        fields.extend(any(|region| region.across_threads().is_some()).then_some(Self::Threads));
        fields.extend(any(|region| region.across_ranks().is_some()).then_some(Self::Ranks));
        fields
    }

    pub fn column(self) -> Column {
        match self {
            Self::Name => Column::name("Region", 170.0),
            Self::Calls => Column::number("Calls", 64.0, ""),
            Self::Total => Column::time("Total").help("With the regions inside, summed over threads and ranks"),
            Self::Bar => Column::picture("", 110.0),
            Self::Own => Column::time("Self").help("Without the regions inside"),
            Self::Rate(rate @ Rate::Flops) => Column::number(rate.label(), 112.0, "").help(rate.about()),
            Self::Rate(rate @ Rate::InstructionsPerCycle) => Column::number(rate.label(), 56.0, "").help(rate.about()),
            Self::Rate(rate) => Column::number(rate.label(), 92.0, "%").help(rate.about()),
            Self::Threads => Column::number("Slowest thread", 128.0, "%")
                .help("How much longer than the mean of all threads the slowest one takes"),
            Self::Ranks => Column::number("Slowest rank", 128.0, "%")
                .help("How much longer than the mean of all ranks the slowest one takes"),
        }
    }

    pub fn cell(self, scene: &Scene<'_>, regions: &Regions, index: usize, fold: Fold, weak: Color32) -> Cell {
        let (trace, region) = (&scene.run.trace, &regions.list[index]);
        let color = scene.run.colors.of_name(Kind::Range, region.name);
        match self {
            Self::Name => {
                let (name, indent, has_children) = (&trace[region.name], indent(region), region.has_children);
                let arrow = Cell::picture(move |painter, rect| {
                    if has_children {
                        Icon::fold(fold == Fold::Open).paint(
                            painter,
                            rect.left_center() + vec2(indent + 14.0, 0.0),
                            weak,
                        );
                    }
                });
                Cell { indent: indent + INDENT, picture: arrow.picture, ..Cell::name(name, name, color) }
            }
            Self::Calls => Cell::count(region.calls),
            Self::Total => Cell::time(region.time),
            Self::Bar => {
                let times = region.time.zip(regions.list[0].time);
                times.map_or_else(Cell::default, |(time, longest)| Cell::bar(time.share_of(longest), colors::KERNEL))
            }
            Self::Own => Cell::time(region.own_time),
            Self::Rate(rate) => {
                let cell = |&value: &f64| Cell::number(rate.format(value), Exact::Real(value));
                region.rates.get(&rate).map_or_else(Cell::missing, cell)
            }
            Self::Threads => spread(region.across_threads(), "thread"),
            Self::Ranks => spread(region.across_ranks(), "rank"),
        }
    }
}

fn spread(spread: Option<Spread>, noun: &str) -> Cell {
    let Some(spread) = spread else { return Cell::missing() };
    let [min, mean, max] = [spread.min, spread.mean, spread.max].map(units::time);
    let text = format!("{} over mean", units::percent(spread.imbalance()));
    Cell {
        tooltip: Some(format!("{}: from {min} to {max}, mean {mean}", units::counted(spread.count, noun))),
        ..Cell::number(text, Exact::Real(100.0 * spread.imbalance()))
    }
}
