//! `cargo run -p macos-bundle`: builds, signs, packs and checks Warpglass.app.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, ExitCode};

use anyhow::{Context, Result, ensure};
use clap::{Args, Parser, Subcommand};
use macos_bundle::bundle::{Bundle, EXECUTABLE, ICON, NAME};
use macos_bundle::macho::{Arch, Slice};
use macos_bundle::process::{output, read, write};
use macos_bundle::signing::Credentials;
use macos_bundle::{Toolchain, archive, compile, icon, info_plist, licenses, verify, workspace};

const TOOLCHAIN: Toolchain = Toolchain::HOST;
const MAX_ZIP_BYTES: u64 = 25_000_000;

/// Builds Warpglass.app and Warpglass.zip, and on a Mac Warpglass.dmg
#[derive(Parser)]
struct Cli {
    #[command(subcommand)]
    task: Option<Task>,
    /// Only this kind of Mac [default: both]
    #[arg(long, global = true)]
    arch: Option<Arch>,
    #[command(flatten)]
    build: Build,
}

#[derive(Args)]
struct Build {
    /// Where to write [default: target/bundle]
    #[arg(long, value_name = "FOLDER")]
    out: Option<PathBuf>,
    /// A warpglass for this machine to ask for the table of formats, which saves building one on Linux
    #[arg(long, value_name = "PROGRAM")]
    formats_from: Option<PathBuf>,
    #[command(flatten)]
    credentials: Credentials,
}

#[derive(Subcommand)]
enum Task {
    /// Check a Warpglass.app or Warpglass.zip
    Verify { path: PathBuf },
    /// Run clippy on the app as compiled for a Mac, and link it
    Lint,
    /// Write the icon as an .icns file
    Icon { out: PathBuf },
    /// Print the licences of all that is in the app when built for a Rust target
    Licenses { target: String },
}

fn main() -> ExitCode {
    let cli = Cli::parse();
    let archs = cli.arch.as_ref().map_or(&Arch::ALL[..], std::slice::from_ref);
    let result = match cli.task {
        None => build(&cli.build, archs),
        Some(Task::Verify { path }) => check(&path, archs),
        Some(Task::Lint) => archs.iter().try_for_each(|&arch| lint(arch)),
        Some(Task::Icon { out }) => icon::render().and_then(|icns| write(&out, icns)),
        Some(Task::Licenses { target }) => {
            licenses::packages(&[target]).and_then(|packages| licenses::render(&packages)).map(|text| print!("{text}"))
        }
    };
    match result {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("macos-bundle: {error:#}");
            ExitCode::from(2)
        }
    }
}

fn build(options: &Build, archs: &[Arch]) -> Result<()> {
    let slices = archs.iter().map(|&arch| compile::release(TOOLCHAIN, arch)).collect::<Result<Vec<_>>>()?;
    let packages = licenses::packages(&archs.iter().map(|arch| arch.target()).collect::<Vec<_>>())?;
    let app = packages.iter().find(|package| package.name == EXECUTABLE).context("cargo does not list the app")?;
    let info_plist = info_plist::render(&app.version, &formats(options, archs, &slices)?)?;
    let resources = [(ICON, icon::render()?), ("Licenses.txt", licenses::render(&packages)?.into_bytes())];

    let out = options.out.clone().unwrap_or_else(|| workspace().join("target/bundle"));
    let bundle = Bundle::inside(&out);
    bundle.assemble(TOOLCHAIN, &slices, &info_plist, &resources)?;
    options.credentials.sign_bundle(TOOLCHAIN, &bundle)?;
    options.credentials.notarize_bundle(TOOLCHAIN, &bundle)?;

    let zip = out.join(format!("{NAME}.zip"));
    archive::zip(&bundle, &zip)?;
    check(&zip, archs)?;
    let size = fs::metadata(&zip)?.len();
    println!("{}\n{} ({:.1} MB)", bundle.path().display(), zip.display(), size as f64 / 1e6);
    if TOOLCHAIN == Toolchain::Apple {
        let image = out.join(format!("{NAME}.dmg"));
        archive::disk_image(&bundle, &image)?;
        options.credentials.sign_disk_image(&image)?;
        println!("{}", image.display());
    }
    ensure!(size <= MAX_ZIP_BYTES, "the zip has grown past {} MB", MAX_ZIP_BYTES / 1_000_000);
    Ok(())
}

/// Asks a build of the app that runs here for its table of formats.
fn formats(options: &Build, archs: &[Arch], slices: &[PathBuf]) -> Result<Vec<u8>> {
    let runs_here = |arch: &Arch| TOOLCHAIN == Toolchain::Apple && arch.rust_name() == std::env::consts::ARCH;
    match options.formats_from.as_ref().or_else(|| slices.get(archs.iter().position(runs_here)?)) {
        Some(program) => output(Command::new(program).args(["formats", "--json"])),
        None => compile::formats_on_host(),
    }
}

/// A zip is unpacked first, so that what is checked is what a user gets.
fn check(path: &Path, archs: &[Arch]) -> Result<()> {
    let folder = tempfile::tempdir()?;
    let bundle = if path.is_dir() { Bundle::at(path) } else { archive::unzip(path, folder.path())? };
    for line in verify::bundle(TOOLCHAIN, &bundle, archs).with_context(|| path.display().to_string())? {
        println!("{line}");
    }
    Ok(())
}

fn lint(arch: Arch) -> Result<()> {
    let executable = read(&compile::lint_and_link(TOOLCHAIN, arch)?)?;
    println!("{arch}: {}", verify::linking(TOOLCHAIN, &Slice::parse(&executable)?)?);
    Ok(())
}
