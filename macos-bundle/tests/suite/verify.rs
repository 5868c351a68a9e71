//! A sound bundle passes the check, and each way of spoiling one fails it for the right reason.

use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::Path;
use std::process::Command;

use macos_bundle::bundle::{Bundle, ICON};
use macos_bundle::macho::{Arch, PAGE_SIZE, Slice, signature_command, split};
use macos_bundle::process::write;
use macos_bundle::signing::Credentials;
use macos_bundle::{Toolchain, archive, seal, verify};
use object::{BigEndian, LittleEndian};

use crate::sample::{Recipe, SOUND};

#[track_caller]
fn assert_refused(bundle: &Bundle, reason: &str) {
    let error = format!("{:#}", verify::bundle(Toolchain::Cross, bundle, &Arch::ALL).unwrap_err());
    assert!(error.contains(reason), "{error}");
}

#[track_caller]
fn assert_tampering_found(reason: &str, tamper: impl FnOnce(&Bundle)) {
    let sample = SOUND.signed();
    tamper(&sample.bundle);
    assert_refused(&sample.bundle, reason);
}

fn edit(path: &Path, change: impl FnOnce(&mut Vec<u8>)) {
    let mut bytes = fs::read(path).unwrap();
    change(&mut bytes);
    fs::write(path, bytes).unwrap();
}

#[test]
fn a_sound_zip_passes_and_a_changed_app_exits_with_2() {
    let sample = SOUND.signed();
    let zip = sample.folder.path().join("Warpglass.zip");
    archive::zip(&sample.bundle, &zip).unwrap();
    let run = |path: &Path| Command::new(env!("CARGO_BIN_EXE_macos-bundle")).arg("verify").arg(path).output().unwrap();

    let sound = run(&zip);
    let report = String::from_utf8(sound.stdout).unwrap();
    assert!(sound.status.success(), "{}", String::from_utf8_lossy(&sound.stderr));
    for arch in ["x86_64", "arm64"] {
        assert!(
            report.contains(&format!("{arch}: macOS 11.0, 6 system libraries, 2 imports, all reviewed")),
            "{report}"
        );
    }
    assert!(report.contains("the seal matches 2 resources"), "{report}");

    edit(&sample.bundle.resource(ICON), |icon| icon.push(0));
    let changed = run(sample.bundle.path());
    assert_eq!(changed.status.code(), Some(2));
    assert!(String::from_utf8(changed.stderr).unwrap().contains("Resources/Warpglass.icns has changed"));
}

/// Apple silicon runs what LLVM's linker signs, so the fields that do not concern the bundle must be the same.
#[test]
fn the_code_directory_agrees_with_the_linkers() {
    let describe = |bundle: &Bundle| -> Vec<_> {
        let universal = fs::read(bundle.executable()).unwrap();
        let directory_of = |bytes| {
            let command = signature_command(&Slice::parse(bytes).unwrap()).unwrap().command;
            let blob = command.code_signature(LittleEndian, bytes).unwrap().blobs().next().unwrap().unwrap();
            let directory = blob.code_directory().unwrap().unwrap();
            let header = directory.header();
            let pages = header.n_code_slots.get(BigEndian);
            // The first page holds the signature's size.
            let hashes: Vec<_> = (1..pages).map(|page| directory.code_hash(page).unwrap()).collect();
            let shape = (directory.version(), header.hash_size, header.hash_type, header.platform, header.page_size);
            let unused = (directory.scatter_offset(), directory.team_offset(), directory.code_limit64());
            format!("{shape:?} {unused:?} {} {:?} {hashes:?}", directory.code_limit(), directory.exec_seg().unwrap())
        };
        split(&universal).unwrap().into_iter().map(directory_of).collect()
    };
    assert_eq!(describe(&SOUND.signed().bundle), describe(&SOUND.unsigned().bundle));
}

#[test]
fn the_seal_holds_the_published_hashes_of_abc() {
    let seal = fs::read_to_string(SOUND.signed().bundle.seal()).unwrap();
    assert!(seal.contains("qZk+NkcGgWq6PiVxeFDCbJzQ2J0="), "SHA-1 is missing from {seal}");
    assert!(seal.contains("ungWv48Bz+pBQUDeXa4iI7ADYaOWF3qctBD/YfIAFa0="), "SHA-256 is missing from {seal}");
}

#[test]
fn signing_twice_gives_the_same_executable() {
    let sample = SOUND.signed();
    let once = fs::read(sample.bundle.executable()).unwrap();
    Credentials::default().sign_bundle(Toolchain::Cross, &sample.bundle).unwrap();
    assert!(once == fs::read(sample.bundle.executable()).unwrap());
}

#[test]
fn a_flipped_bit_is_found_in_either_slice() {
    // The small Intel slice fits into one 16 KiB page.
    for (start, arch) in [(PAGE_SIZE, "x86_64"), (2 * PAGE_SIZE, "arm64")] {
        assert_tampering_found(&format!("the {arch} slice: page 1 has changed"), |bundle| {
            edit(&bundle.executable(), |bytes| bytes[start + 8191] ^= 1);
        });
    }
}

#[test]
fn bytes_outside_the_slices_are_found() {
    assert_tampering_found("after the last slice", |bundle| edit(&bundle.executable(), |bytes| bytes.push(0)));
    assert_tampering_found("between the slices", |bundle| edit(&bundle.executable(), |bytes| bytes[100] = 1));
    assert_tampering_found("not universal", |bundle| edit(&bundle.executable(), |bytes| bytes.truncate(5)));
}

#[test]
fn an_edited_info_plist_is_found() {
    assert_tampering_found("Info.plist has changed", |bundle| edit(&bundle.info_plist(), |xml| xml.push(b'\n')));
}

#[test]
fn added_and_removed_files_are_found() {
    assert_tampering_found("Resources/more was added", |bundle| write(&bundle.resource("more"), "").unwrap());
    assert_tampering_found("is outside Contents", |bundle| write(&bundle.path().join("more"), "").unwrap());
    assert_tampering_found("Licenses.txt was removed", |bundle| {
        fs::remove_file(bundle.resource("Licenses.txt")).unwrap()
    });
    assert_tampering_found("the icon is missing", |bundle| fs::remove_file(bundle.resource(ICON)).unwrap());
}

#[test]
fn a_seal_rewritten_to_match_is_found() {
    assert_tampering_found("the resource seal has changed", |bundle| {
        edit(&bundle.resource(ICON), |icon| icon.push(0));
        write(&bundle.seal(), seal::compute(bundle).unwrap()).unwrap();
    });
}

#[test]
fn a_lost_execute_permission_is_found() {
    assert_tampering_found("not executable", |bundle| {
        fs::set_permissions(bundle.executable(), fs::Permissions::from_mode(0o644)).unwrap();
    });
}

#[test]
fn the_linkers_signature_alone_is_refused() {
    let sample = SOUND.unsigned();
    write(&sample.bundle.seal(), seal::compute(&sample.bundle).unwrap()).unwrap();
    assert_refused(&sample.bundle, "only the linker has signed it");
}

#[test]
fn a_program_that_big_sur_might_not_load_is_refused() {
    let cases = [
        (Recipe { archs: &[Arch::Arm64], ..SOUND }, "no slice for x86_64"),
        (Recipe { minimum: "12.3", ..SOUND }, "built for macOS 12.3, not 11.0"),
        (Recipe { frameworks: &["AppKit", "Foundation", "Metal"], ..SOUND }, "does not load QuartzCore"),
        (
            Recipe { entry: "_strchrnul", more_imports: "[/usr/lib/libSystem.B.dylib]\n_strchrnul", ..SOUND },
            "_strchrnul from /usr/lib/libSystem.B.dylib is not on the reviewed list",
        ),
        (
            Recipe { frameworks: &["Java"], more_imports: "[/Library/Frameworks/Java.framework/Java]", ..SOUND },
            "Java.framework/Java is not part of macOS",
        ),
        (
            Recipe { frameworks: &["New"], more_imports: "[/System/Library/Frameworks/New.framework/New]", ..SOUND },
            "New.framework/New is not on the reviewed list",
        ),
    ];
    for (recipe, reason) in cases {
        assert_refused(&recipe.signed().bundle, reason);
    }
}

#[test]
fn an_unreviewed_symbol_fails_the_link() {
    let folder = tempfile::tempdir().unwrap();
    let error = Recipe { entry: "_strchrnul", ..SOUND }.link(folder.path(), Arch::Arm64).unwrap_err();
    assert!(error.contains("undefined symbol") && error.contains("strchrnul"), "{error}");
}
