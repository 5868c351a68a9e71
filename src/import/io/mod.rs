//! Where the bytes come from: files, pipes, compressed streams and archives.

pub mod archive;
pub mod input;
pub mod named_recording;
pub mod source_file;
pub mod stream;
