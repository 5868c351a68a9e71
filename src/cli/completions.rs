//! `warpglass completions`

use std::io::Write;

use super::{Outcome, output};

const EXAMPLES: &str = "Examples:
  warpglass completions zsh > ~/.zfunc/_warpglass
  warpglass completions bash > ~/.local/share/bash-completion/completions/warpglass
  warpglass completions fish > ~/.config/fish/completions/warpglass.fish";

/// Print a script that lets a shell complete commands and flags
#[derive(clap::Args)]
#[group(skip)]
#[command(after_help = EXAMPLES)]
pub struct Arguments {
    /// The shell that is to run it
    shell: clap_complete::Shell,
}

pub fn run(arguments: &Arguments) -> Outcome {
    // The script goes into memory first, as the generator panics when a write fails.
    let mut script = Vec::new();
    clap_complete::generate(arguments.shell, &mut super::grammar(), "warpglass", &mut script);
    output::print(|out| out.write_all(&script))
}
