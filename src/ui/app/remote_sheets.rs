//! Ties the remote dialogs to the tabs, and shows the strips that offer to reload a run or to record it again.

use std::path::PathBuf;

use egui::{Context, RichText, Ui};

use super::remote::{Answer, Browser, Choice, Next, Prompts, Recorder, choose_export_host, strip};
use super::{App, Content, Request, Tab, debug};
use crate::remote::ssh::askpass::Question;
use crate::remote::{Plan, Preset, Recording};
use crate::session::origin::{Failure, Origin};
use crate::session::watch::{Stamp, Watch};
use crate::ui::kit::theme::palette;
use crate::ui::kit::widgets::{Icon, icon_button, primary_button};
use crate::ui::state::commands::Command;
use crate::ui::state::remote::Form;

#[derive(Default)]
pub(super) struct RemoteState {
    pub(super) sheet: Option<Sheet>,
    prompts: Prompts,
    /// The latest recording, and the run to compare its result with.
    pub(super) recorder: Option<(Recorder, Option<Origin>)>,
    /// How each run that was recorded since the launch was made.
    pub(super) recorded: Vec<(Origin, Plan)>,
    /// Two runs to compare. They wait until the second has opened, so that it is fetched once and over the same
    /// connection.
    comparison: Option<[Origin; 2]>,
    watch: Watch,
    ignored_changes: Vec<Stamp>,
}

pub(super) enum Sheet {
    Browser(Box<Browser>),
    /// The Record dialog, with the known hosts.
    Form(Box<Form>, Vec<String>),
    Recorder,
    Debug(Box<debug::Sheet>),
    ExportHost {
        typed: String,
        known: Vec<String>,
    },
}

impl App {
    /// From now on ssh asks its questions in dialogs. `program` is the Warpglass binary, which ssh starts to ask.
    pub fn answer_ssh_questions(&mut self, program: PathBuf) {
        self.services.remote.config.askpass = Some(self.remote.prompts.askpass(program, &self.services));
    }

    pub(super) fn open_remote(&mut self) {
        self.remote.sheet = Some(Sheet::Browser(Box::new(Browser::new(&self.services, &self.settings.remote))));
    }

    pub(super) fn open_recorder(&mut self) {
        let memory = &self.settings.remote;
        let host = if memory.form.host.trim().is_empty() { &memory.default_host } else { &memory.form.host };
        let form = Form { host: host.clone(), ..memory.form.clone() };
        let form = || Sheet::Form(Box::new(form), memory.known_hosts(&self.services.remote));
        self.remote.sheet = Some(if self.is_recording() { Sheet::Recorder } else { form() });
    }

    /// The host on which a recording is under way.
    pub(super) fn recording_host(&self) -> Option<&str> {
        let (recorder, _) = self.remote.recorder.as_ref()?;
        recorder.is_running().then_some(&recorder.plan.host)
    }

    pub(super) fn is_recording(&self) -> bool {
        self.recording_host().is_some()
    }

    /// Ends the program on the host, and closes the remote dialogs.
    pub(super) fn abandon_recording(&mut self) {
        (self.remote.recorder, self.remote.sheet) = (None, None);
    }

    pub fn ssh_question(&self) -> Option<Question> {
        self.remote.prompts.question()
    }

    /// The run on show and how it was recorded, if that can be done again now.
    fn repeatable(&self) -> Option<&(Origin, Plan)> {
        if self.is_recording() {
            return None;
        }
        let is_one_run = |tab: &&Tab| matches!(tab.content, Content::Open(_));
        let origin = &self.active_tab().filter(is_one_run)?.origin;
        self.remote.recorded.iter().find(|(recorded, _)| recorded == origin)
    }

    pub(super) fn can_run_again_and_compare(&self) -> bool {
        self.repeatable().is_some_and(|(_, plan)| plan.preset != Preset::Crash)
    }

    pub(super) fn run_again_and_compare(&mut self) {
        if let Some((baseline, plan)) = self.repeatable().cloned() {
            self.record(plan, Some(baseline));
        }
    }

    pub(super) fn record(&mut self, plan: Plan, baseline: Option<Origin>) {
        self.remote.recorder = Some((Recorder::start(plan, &self.services), baseline));
        self.remote.sheet = Some(Sheet::Recorder);
    }

    pub(super) fn poll_remote(&mut self) {
        self.remote.prompts.poll();
        match self.remote.recorder.as_mut().and_then(|(recorder, _)| recorder.poll()) {
            Some(Some(recording)) if self.add_collected(&recording) => {}
            Some(Some(recording)) => self.open_recording(&recording),
            Some(None) => self.remote.sheet = Some(Sheet::Recorder),
            None => {}
        }
        self.compare_when_open();
        self.collect_counters();
    }

    pub(super) fn show_remote_dialogs(&mut self, context: &Context) {
        if let Some(mut sheet) = self.remote.sheet.take() {
            if self.show_sheet(context, &mut sheet) {
                context.request_repaint();
            } else {
                self.remote.sheet = Some(sheet);
            }
        }
        self.remote.prompts.show(context);
    }

    /// Returns whether the sheet is done with. It may have opened another.
    fn show_sheet(&mut self, context: &Context, sheet: &mut Sheet) -> bool {
        let memory = &mut self.settings.remote;
        match sheet {
            Sheet::Browser(browser) => match browser.show(context, &self.services, memory) {
                Some(Choice::Open(location)) => self.inbox.post(Request::Open(Origin::Files(vec![location.name()]))),
                Some(Choice::Cancel) => {}
                None => return false,
            },
            Sheet::Form(form, known) => {
                let Some(answer) = form.show(context, known) else { return false };
                memory.form.clone_from(form);
                if let (Answer::Confirmed, Ok(plan)) = (answer, form.plan()) {
                    self.record(plan, None);
                }
            }
            Sheet::Recorder => {
                let Some((recorder, _)) = &mut self.remote.recorder else { return true };
                match (recorder.show(context), recorder.plan.clone()) {
                    (Some(Next::TimelineOnly), plan) => self.record(plan.timeline_only(), None),
                    (Some(Next::Retry), plan) => {
                        let baseline = self.remote.recorder.take().and_then(|(_, baseline)| baseline);
                        self.record(plan, baseline);
                    }
                    (Some(Next::Edit), _) => self.open_recorder(),
                    (next, _) => return next.is_some(),
                }
            }
            Sheet::Debug(sheet) => return self.show_debug_sheet(context, sheet),
            Sheet::ExportHost { typed, known } => match choose_export_host(context, typed, known) {
                Some(Answer::Confirmed) => self.export_on(typed.trim().to_owned()),
                answer => return answer.is_some(),
            },
        }
        true
    }

    fn open_recording(&mut self, recording: &Recording) {
        let Some((recorder, baseline)) = &self.remote.recorder else { return };
        let origin = Origin::Files(vec![recording.result.name()]);
        self.settings.remote.visit(&recorder.plan.host);
        self.remote.recorded.push((origin.clone(), recorder.plan.clone()));
        self.remote.comparison = baseline.clone().map(|baseline| [baseline, origin.clone()]);
        // After a failure, the output is what the user needs first.
        if recording.status == 0 || recorder.was_stopped() || recorder.plan.preset == Preset::Crash {
            self.remote.sheet.take_if(|sheet| matches!(sheet, Sheet::Recorder));
        }
        self.handle(Request::Open(origin));
        self.services.context.request_repaint();
    }

    fn compare_when_open(&mut self) {
        let Some([_, new]) = &self.remote.comparison else { return };
        match self.tabs.iter().find(|tab| tab.origin == *new).map(|tab| &tab.content) {
            Some(Content::Loading { .. }) => {}
            Some(Content::Failed(_)) | None => self.remote.comparison = None,
            Some(_) => {
                if let Some(runs) = self.remote.comparison.take() {
                    self.inbox.post(Request::Compare(runs));
                }
            }
        }
    }

    /// Loads the tab again with this host's `nsys`. No other report is sent there without being asked.
    fn export_on(&mut self, name: String) {
        self.settings.remote.visit(&name);
        let mut services = self.services.clone();
        services.remote.config.nsys_host = Some(name.clone());
        self.settings.remote.export_host = name;
        if let Some(tab) = self.active_tab_mut() {
            tab.reload(&services);
        }
    }

    /// The page of a report that could not be exported, with the hosts to try. Returns whether the tab is one.
    pub(super) fn show_export_page(&mut self, ui: &mut Ui) -> bool {
        let Some(tab @ Tab { content: Content::Failed(failure @ Failure { needs_nsys: true, .. }), .. }) =
            self.active_tab()
        else {
            return false;
        };
        let memory = &self.settings.remote;
        let last_host = if memory.export_host.is_empty() { memory.default_host.trim() } else { &memory.export_host };
        let last_host = last_host.to_owned();
        let mut wants_last = false;
        let mut wants_choice = false;
        let wants_closing = failure.show(ui, tab, |ui| {
            if last_host.is_empty() {
                wants_choice = primary_button(ui, "Export on a Host…").clicked();
            } else {
                wants_last = primary_button(ui, &format!("Export on {last_host}")).clicked();
                wants_choice = ui.button("Export on Another Host…").clicked();
            }
        });
        if wants_last {
            self.export_on(last_host);
        } else if wants_choice {
            let known = self.settings.remote.known_hosts(&self.services.remote);
            self.remote.sheet = Some(Sheet::ExportHost { typed: last_host, known });
        } else if wants_closing {
            self.inbox.post(Request::Command(Command::CloseTab));
        }
        true
    }

    pub(super) fn show_strips(&mut self, ui: &mut Ui) {
        self.show_remarks(ui);
        self.show_addition(ui);
        self.offer_reload(ui);
        self.offer_to_compare_runs(ui);
        self.offer_another_run(ui);
        self.offer_debugging(ui);
    }

    fn offer_reload(&mut self, ui: &mut Ui) {
        let Some(tab) = self.active.and_then(|index| self.tabs.get(index)) else { return };
        let Some(stamp) = tab.document().map(|document| &document.run.stamp) else { return };
        if !self.remote.ignored_changes.contains(stamp) && self.remote.watch.has_changed(&self.services.jobs, stamp) {
            strip(ui, &format!("“{}” has changed since it was opened.", tab.origin.title()), |ui| {
                if icon_button(ui, Icon::Close, "Keep what is shown").clicked() {
                    self.remote.ignored_changes.push(stamp.clone());
                }
                if ui.button("Reload").clicked() {
                    self.inbox.post(Request::Command(Command::Reload));
                }
            });
        }
    }

    fn offer_another_run(&mut self, ui: &mut Ui) {
        let Some((origin, plan)) = self.repeatable().cloned() else { return };
        let is_latest = self.remote.recorded.last().is_some_and(|(latest, _)| *latest == origin)
            && self.remote.recorder.as_ref().is_some_and(|(recorder, _)| recorder.has_result());
        strip(ui, &format!("Recorded on {}:  {}", plan.host, plan.command.join(" ")), |ui| {
            if plan.preset == Preset::Crash {
                self.debug_from_here_button(ui);
                if ui.button("Copy cuda-gdb Command").clicked() {
                    ui.ctx().copy_text(plan.debugger_command());
                }
            } else if ui.button("Run Again and Compare").clicked() {
                self.run_again_and_compare();
            }
            if ui.button("Run Again").clicked() {
                self.record(plan.clone(), None);
            }
            if is_latest && ui.button("Show Output").clicked() {
                self.remote.sheet = Some(Sheet::Recorder);
            }
        });
    }

    /// Shows in the status bar the way back to a recording that was hidden.
    pub(super) fn recording_status(&self, ui: &mut Ui) {
        if self.is_recording()
            && let Some((recorder, _)) = &self.remote.recorder
        {
            let text = RichText::new(format!("Recording on {}…", recorder.plan.host)).small().color(palette(ui).accent);
            if ui.add(egui::Button::new(text).frame(false)).clicked() {
                self.inbox.post(Request::Command(Command::Record));
            }
        }
    }
}
