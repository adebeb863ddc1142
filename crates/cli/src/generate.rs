//! Files that go with the command: completions, the man page, and the schema of jobs.

use clap::{CommandFactory, Subcommand};
use clap_complete::Shell;
use clpace_job::description::JobDescription;

use crate::args::Cli;

#[derive(Subcommand)]
pub enum Generated {
    /// Completions for a shell
    Completions { shell: Shell },
    /// The man page
    Man,
    /// A JSON schema for job files
    Schema,
}

impl Generated {
    pub fn bytes(&self) -> Vec<u8> {
        let (mut command, mut bytes) = (Cli::command(), Vec::new());
        match self {
            Self::Completions { shell } => {
                clap_complete::generate(*shell, &mut command, "clpace", &mut bytes)
            }
            Self::Man => {
                clap_mangen::Man::new(command.clone())
                    .render(&mut bytes)
                    .expect("writing to memory cannot fail");
                command.build();
                for own in command.get_subcommands().filter(|own| own.get_name() != "help") {
                    bytes.extend(format!(".SH \"CLPACE {}\"\n", own.get_name().to_uppercase()).bytes());
                    let (page, mut part) = (
                        clap_mangen::Man::new(own.clone().mut_args(|flag| {
                            let is_common = flag.is_global_set() || flag.is_hide_set();
                            flag.hide(is_common)
                        })),
                        Vec::new(),
                    );
                    page.render_synopsis_section(&mut part)
                        .and_then(|()| page.render_options_section(&mut part))
                        .expect("writing to memory cannot fail");
                    bytes.extend(String::from_utf8_lossy(&part).replace(".SH", ".SS").bytes());
                }
            }
            Self::Schema => bytes.extend(format!("{:#}\n", JobDescription::schema()).bytes()),
        }
        bytes
    }
}
