//! Listing a host's folders.

use std::os::unix::fs::symlink;
use std::path::Path;
use std::time::{Duration, UNIX_EPOCH};

use warpglass::base::Progress;
use warpglass::remote::{Cause, Location};

use super::server::{AWKWARD, Server};

#[test]
fn a_folder_lists_its_folders_first_with_sizes_and_times() {
    let server = Server::start();
    let file = std::fs::File::open(server.put("runs/A.sqlite", "12345")).unwrap();
    file.set_modified(UNIX_EPOCH + Duration::from_secs(1_700_000_000)).unwrap();
    server.put("runs/z/deeper", "");
    server.put("runs/.hidden", "");
    symlink("z", server.path("home/runs/latest")).unwrap();
    symlink("gone", server.path("home/runs/broken")).unwrap();
    let remote = server.remote();
    let browse = |name: &str| remote.browse(&Location::parse(name.as_ref()).unwrap().unwrap(), &Progress::default());
    for name in ["gpu:runs", "gpu:~/runs/", &format!("gpu:{}", server.path("home/runs").display())] {
        let listing = browse(name).unwrap();
        let names: Vec<_> = listing.entries.iter().map(|it| (it.path.to_str().unwrap(), it.is_folder)).collect();
        assert_eq!(names, [("latest", true), ("z", true), ("A.sqlite", false)]);
        assert_eq!((listing.entries[2].bytes, listing.entries[2].modified), (5, 1_700_000_000));
        assert_eq!(listing.own.path, server.path("home/runs"));
    }
    assert!(matches!(browse("gpu:runs/none/deeper").unwrap_err().cause, Cause::Missing));
    assert_eq!(browse("gpu:runs/latest").unwrap().entries[0].path, Path::new("deeper"));
}

#[test]
fn awkward_names_are_listed_as_they_are() {
    let server = Server::start();
    let mut wanted = AWKWARD.map(Path::new);
    wanted.iter().for_each(|name| drop(server.put(name, "")));
    let home = Location::parse("gpu:".as_ref()).unwrap().unwrap();
    let listing = server.remote().browse(&home, &Progress::default()).unwrap();
    let mut names: Vec<_> = listing.entries.iter().map(|entry| entry.path.as_path()).collect();
    names.sort();
    wanted.sort();
    assert_eq!(names, wanted);
}
