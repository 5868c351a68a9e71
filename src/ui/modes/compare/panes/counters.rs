//! The counters of the kernels and regions that both runs measured.

use std::sync::Arc;

use egui::Ui;

use super::changes::swatch;
use crate::analysis::compare::{CounterChange, HAND_PICKED, Measured, RUN_NAMES};
use crate::base::jobs::Cached;
use crate::ui::kit::theme::{Palette, palette};
use crate::ui::kit::widgets::{from_right, placeholder, segmented, toggle};
use crate::ui::modes::compare::{Action, Compared, Scene};
use crate::ui::table::controls;
use crate::ui::table::old_grid::{Cell, Column, Contents, Exact, Grid, Sort};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
enum Names {
    /// The quantities that every vendor's counters are mapped to.
    #[default]
    Derived,
    Vendors,
}

#[derive(Clone, Default, PartialEq)]
struct Choice {
    generation: u64,
    names: Names,
    shows_unchanged: bool,
    filter: String,
    sort: Option<Sort>,
}

/// The positions of a kernel or region, and of one of its counters.
type Line = (usize, usize);

struct Listing {
    compared: Arc<Compared>,
    has_derived: bool,
    lines: Vec<Line>,
}

fn columns() -> Vec<Column> {
    let value = |side: usize| Column::number(RUN_NAMES[side], 120.0, "").help("The median over launches or threads");
    vec![
        Column::name("Name", 180.0),
        Column::name("Counter", 220.0),
        value(0),
        value(1),
        Column::number("Change", 110.0, "%"),
        Column::picture("", 130.0),
        Column::name("About", 420.0),
    ]
}

impl Listing {
    fn of(compared: Arc<Compared>, choice: &Choice, colors: &Palette) -> Self {
        let (comparison, filter) = (&compared.comparison, choice.filter.to_lowercase());
        let is_derived = |counter: &CounterChange| counter.name.is_none();
        // A few counters are all listed; of many, the derived ones stand in for the rest.
        let has_many = comparison.measured.iter().any(|one| one.counters.len() > HAND_PICKED);
        let has_derived = has_many && comparison.measured.iter().any(|one| one.counters.iter().any(is_derived));
        let is_listed = |one: &Measured, counter: &CounterChange| {
            let holds = |word: &str| [&one.label, &counter.label].iter().any(|text| text.to_lowercase().contains(word));
            (!has_derived || is_derived(counter) == (choice.names == Names::Derived))
                && (choice.shows_unchanged || counter.size() > comparison.noise)
                && filter.split_whitespace().all(holds)
        };
        let mut lines = Vec::new();
        for (subject, one) in comparison.measured.iter().enumerate() {
            lines.extend(
                (0..one.counters.len()).filter(|&at| is_listed(one, &one.counters[at])).map(|at| (subject, at)),
            );
        }
        let sorted = |sort: &Sort| columns().iter().position(|column| column.title == sort.column);
        if let Some((sort, column)) = choice.sort.as_ref().and_then(|sort| Some((sort, sorted(sort)?))) {
            let mut keyed: Vec<_> = lines.iter().map(|&line| (cell(&compared, line, column, colors), line)).collect();
            keyed.sort_by(|a, b| sort.apply(a.0.order(&b.0)));
            lines = keyed.into_iter().map(|(_, line)| line).collect();
        }
        Self { compared, has_derived, lines }
    }
}

fn cell(compared: &Compared, (subject, counter): Line, column: usize, colors: &Palette) -> Cell {
    let one = &compared.comparison.measured[subject];
    let counter = &one.counters[counter];
    let value = |side: usize| {
        counter.values[side].map_or_else(Cell::missing, |it| Cell::number(counter.text(side), Exact::Real(it)))
    };
    match column {
        0 => Cell::name(
            &one.label,
            &one.name,
            one.row.map_or(colors.weak, |row| swatch(compared, &compared.comparison.rows[row])),
        ),
        1 => Cell::text(&counter.label),
        2 | 3 => value(column - 2),
        4 => Cell {
            exact: counter.change().map(|change| Exact::Real(change * 100.0)),
            ..Cell::text(counter.change_text())
        },
        5 if counter.size() > 0.0 => Cell::bar(counter.size(), colors.accent.gamma_multiply(0.7)),
        5 => Cell::default(),
        _ => Cell::text(counter.about.clone().unwrap_or_default()).colored(colors.weak),
    }
}

#[derive(Default)]
pub struct CountersPane {
    grid: Grid,
    choice: Choice,
    listing: Cached<Choice, Listing>,
    selected: Option<Line>,
}

impl CountersPane {
    pub fn show(&mut self, ui: &mut Ui, scene: &Scene<'_>, actions: &mut Vec<Action>) {
        ui.set_min_size(ui.available_size());
        (self.choice.generation, self.choice.sort) = (scene.generation, self.grid.sort.clone());
        let (colors, compared, choice) = (palette(ui), Arc::clone(scene.compared), self.choice.clone());
        let Some(listing) =
            self.listing.get(&scene.services.jobs, &self.choice, move |_| Ok(Listing::of(compared, &choice, colors)))
        else {
            return placeholder(ui, &self.listing.status());
        };
        let selected = self.selected.and_then(|line| listing.lines.iter().position(|&other| other == line));
        let cell = |position: usize, column: usize| cell(&listing.compared, listing.lines[position], column, colors);
        let contents = Contents { columns: &columns(), rows: listing.lines.len(), selected, cell: &cell };
        controls::toolbar(ui, |ui| {
            if listing.has_derived {
                segmented(
                    ui,
                    &mut self.choice.names,
                    &[(Names::Derived, "Key figures"), (Names::Vendors, "All counters")],
                );
            }
            toggle(ui, &mut self.choice.shows_unchanged, "Show unchanged")
                .on_hover_text("Also those within the noise floor");
            from_right(ui, |ui| controls::copy_and_filter(ui, &contents, &mut self.choice.filter));
        });
        if listing.lines.is_empty() {
            let is_filtered = !self.choice.filter.is_empty();
            return placeholder(
                ui,
                if is_filtered { "No row matches the filter" } else { "No counter changed by more than noise" },
            );
        }
        if let Some(line) = self.grid.show(ui, "counters", &contents).chosen.map(|position| listing.lines[position]) {
            self.selected = Some(line);
            let row = listing.compared.comparison.measured[line.0].row;
            actions.extend(row.filter(|_| Arc::ptr_eq(&listing.compared, scene.compared)).map(Action::SelectRow));
        }
    }
}
