//! Quit in the Dock, and logging out. winit lets AppKit end the program at once, unsaved notes or not.
#![allow(unsafe_code)]

use std::sync::OnceLock;
use std::sync::atomic::{AtomicBool, Ordering};

use egui::{Context, ViewportCommand};
use objc2::rc::Retained;
use objc2::runtime::{AnyObject, Imp, Sel};
use objc2::{MainThreadMarker, ffi, msg_send, sel};
use objc2_app_kit::NSApplication;

/// The values of `NSApplicationTerminateReply`.
const TERMINATE_CANCEL: usize = 0;
const TERMINATE_NOW: usize = 1;

static HAS_UNSAVED_NOTES: AtomicBool = AtomicBool::new(false);
static WINDOW: OnceLock<Context> = OnceLock::new();

type ShouldTerminate = extern "C-unwind" fn(*mut AnyObject, Sel, *mut AnyObject) -> usize;

/// With unsaved notes, the window is asked to close instead, which it does once the user has answered.
extern "C-unwind" fn should_terminate(_: *mut AnyObject, _: Sel, _: *mut AnyObject) -> usize {
    if !HAS_UNSAVED_NOTES.load(Ordering::Relaxed) {
        return TERMINATE_NOW;
    }
    let Some(window) = WINDOW.get() else { return TERMINATE_NOW };
    window.send_viewport_cmd(ViewportCommand::Minimized(false));
    window.send_viewport_cmd(ViewportCommand::Close);
    TERMINATE_CANCEL
}

pub fn set_has_unsaved_notes(has_them: bool) {
    HAS_UNSAVED_NOTES.store(has_them, Ordering::Relaxed);
}

/// Gives winit's delegate the one method that it lacks. The delegate itself stays, which winit insists on.
pub fn ask_before_quitting(context: &Context, main_thread: MainThreadMarker) {
    WINDOW.get_or_init(|| context.clone());
    let application = NSApplication::sharedApplication(main_thread);
    // SAFETY: the method takes nothing and returns an object or nil.
    let delegate: Option<Retained<AnyObject>> = unsafe { msg_send![&*application, delegate] };
    let Some(delegate) = delegate else { return };
    let class = std::ptr::from_ref(delegate.class()).cast_mut();
    // SAFETY: the function has the signature of `applicationShouldTerminate:`, which the encoding spells out: it
    // returns an NSUInteger and takes the receiver, the selector and the sender.
    unsafe {
        let function = std::mem::transmute::<ShouldTerminate, Imp>(should_terminate);
        ffi::class_addMethod(class, sel!(applicationShouldTerminate:), function, c"Q@:@".as_ptr());
    }
}
