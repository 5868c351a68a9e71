fn main() -> std::process::ExitCode {
    warpglass::main()
}
