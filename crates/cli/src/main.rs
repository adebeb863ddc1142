fn main() -> std::process::ExitCode {
    clpace_cli::main(std::env::args_os().collect()).into()
}
