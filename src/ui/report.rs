//! The HTML reports, with the pictures that `export` cannot draw itself.

use std::io;
use std::sync::Arc;

use egui::{Ui, vec2};

use super::app::{Origin, Tab};
use super::compare::Compare;
use super::counters::KernelPage;
use super::document::{Action, Document, Scene};
use super::findings::show_evidence;
use super::host::Host;
use super::render::in_both_looks;
use super::run::Run;
use super::timeline::{Parts, Viewport};
use crate::analysis::compare::{Comparison, Settings};
use crate::export::comparison::Report;
use crate::export::report::{self, Figure, Subject};
use crate::model::{ArgumentPolicy, Progress, Span};

/// The width of the page's column, in points.
const WIDTH: f32 = 1120.0;
/// Sharp on a Retina screen.
const SCALE: f32 = 2.0;
const FOOT_MARGIN: usize = 12;
const TIMELINE: Parts = Parts { filter: false, keys: false, ..Parts::ALL };

pub fn of_run(
    run: &Arc<Run>,
    name: &str,
    window: Span,
    arguments: ArgumentPolicy,
    progress: &Progress,
) -> io::Result<String> {
    let draw = |subject: Subject<'_>| {
        let document = |host: &Host, actions: Vec<Action>| {
            let mut document = Document::new(Arc::clone(run), host);
            document.view.viewport = viewport(run, window).unwrap_or(document.view.viewport);
            actions.into_iter().for_each(|action| document.apply(action));
            document
        };
        let timeline = |mut document: Document| move |ui: &mut Ui| _ = document.show_timeline(ui, TIMELINE);
        match subject {
            Subject::Timeline => figure(720.0, progress, |host| timeline(document(host, Vec::new()))),
            Subject::Evidence(finding) => {
                figure(400.0, progress, |host| timeline(document(host, show_evidence(&run.trace, finding))))
            }
            Subject::Kernel(launches) => figure(2400.0, progress, |host| {
                let view = document(host, vec![Action::ChooseSubjects(launches.into())]).view;
                let (host, mut page) = (host.clone(), KernelPage::default());
                move |ui: &mut Ui| {
                    page.show_cards(ui, &Scene { run, view: &view, host: &host, lit: None }, &mut Vec::new())
                }
            }),
        }
    };
    report::of_run(&run.trace, name, window, arguments, &draw, progress)
}

pub fn of_comparison(
    runs: &[Arc<Run>; 2],
    origins: &[Origin; 2],
    settings: &Settings,
    progress: &Progress,
) -> io::Result<String> {
    let traces = runs.each_ref().map(|run| &run.trace);
    let comparison = Comparison::of(traces, settings, progress)?;
    let timelines = |host: &Host| {
        let tabs = [0, 1].map(|side| Tab::of_run(side as u64, origins[side].clone(), Arc::clone(&runs[side]), host));
        let mut compare = Compare::new(tabs, host);
        compare.view.settings = settings.clone();
        compare.open_on(viewport(&runs[0], settings.windows[0]), None);
        move |ui: &mut Ui| compare.show_runs(ui)
    };
    let has_timelines = traces.iter().all(|trace| trace.has_timeline());
    let picture = if has_timelines { figure(460.0, progress, timelines)? } else { None };
    let report = Report::of(traces, &comparison, settings.windows, progress)?;
    Ok(report::of_comparison(&report, &origins.each_ref().map(Origin::title), picture.as_ref()))
}

/// `None` for the whole run.
pub fn viewport(run: &Run, window: Span) -> Option<Viewport> {
    let end = if window.end == Span::ALL.end { run.trace.span.end } else { window.end };
    (window != Span::ALL).then(|| Viewport::exactly(Span::new(window.start, end)))
}

/// At most `height` points high.
fn figure<V: FnMut(&mut Ui)>(
    height: f32,
    progress: &Progress,
    make: impl Fn(&Host) -> V,
) -> io::Result<Option<Figure>> {
    progress.check()?;
    progress.begin("Drawing pictures", 0);
    let [light, dark] = in_both_looks(vec2(WIDTH, height), SCALE, make).map(|picture| picture.trimmed(FOOT_MARGIN));
    Ok(Some(Figure { light: light.to_png()?, dark: dark.to_png()? }))
}
