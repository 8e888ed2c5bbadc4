//! `jenga manual`: the man page and shell completions.

use std::io::{self, Write};

use clap::{Command, ValueEnum};
use clap_complete::Shell;
use clap_mangen::Man;

use crate::failure::Failure;
use crate::output::say;

const CLOSING_SECTIONS: &str = "\
.SH EXIT STATUS
0 when the job was done (a lost game is done), 1 when it could not be, and 2 for bad arguments or files.
.SH ENVIRONMENT
.TP
.B JENGA_LOG
What to report on standard error: error, warn (the default), info or debug.
.SH FILES
.TP
.I /usr/share/doc/jenga
The manual, the presets, the firmware and the parts to print, where jenga was installed as a package.
";
/// `scripts/build-deb` knows such a build by this section.
const PROCESSOR_SECTION: &str = ".SH PROCESSOR\nThis build runs only on processors with AVX2.\n";

#[derive(clap::Args)]
pub struct Args {
    /// The man page, or the completions for a shell
    #[arg(value_enum, default_value = "man")]
    what: What,
    #[arg(from_global)]
    json: bool,
}

#[derive(Clone, Copy, ValueEnum)]
enum What {
    Man,
    Bash,
    Fish,
    Zsh,
}

pub fn run(args: Args, program: Command) -> Result<(), Failure> {
    let text = match args.what {
        What::Man => man_page(program).map_err(Failure::not_done)?,
        What::Bash => completions(Shell::Bash, program),
        What::Fish => completions(Shell::Fish, program),
        What::Zsh => completions(Shell::Zsh, program),
    };
    let text = String::from_utf8_lossy(&text);
    if args.json {
        say(serde_json::json!({ "text": text }));
    } else {
        say(text.trim_end());
    }
    Ok(())
}

fn completions(shell: Shell, mut program: Command) -> Vec<u8> {
    let (name, mut text) = (program.get_name().to_owned(), Vec::new());
    clap_complete::generate(shell, &mut program, name, &mut text);
    text
}

/// One page for the program and all of its commands.
fn man_page(program: Command) -> io::Result<Vec<u8>> {
    let mut program = program.disable_help_subcommand(true);
    program.build();
    let (man, mut page) = (Man::new(program.clone()), Vec::new());
    man.render_title(&mut page)?;
    man.render_name_section(&mut page)?;
    man.render_synopsis_section(&mut page)?;
    man.render_options_section(&mut page)?;
    writeln!(page, ".SH COMMANDS")?;
    describe_commands(&program, &mut page)?;
    write!(page, "{CLOSING_SECTIONS}")?;
    if cfg!(target_feature = "avx2") {
        write!(page, "{PROCESSOR_SECTION}")?;
    }
    Ok(page)
}

fn describe_commands(parent: &Command, page: &mut Vec<u8>) -> io::Result<()> {
    for command in parent.get_subcommands().filter(|command| !command.is_hide_set()) {
        if command.has_subcommands() {
            describe_commands(command, page)?;
            continue;
        }
        // What every command takes is told once, at the top.
        let shared = |option: &clap::Arg| option.is_global_set() || option.get_id() == "help";
        let man = Man::new(command.clone().mut_args(|option| if shared(&option) { option.hide(true) } else { option }));
        let mut sections = Vec::new();
        man.render_description_section(&mut sections)?;
        man.render_synopsis_section(&mut sections)?;
        man.render_options_section(&mut sections)?;
        writeln!(page, ".SS {}", command.get_bin_name().unwrap_or(command.get_name()))?;
        for line in String::from_utf8_lossy(&sections).lines() {
            writeln!(page, "{}", if line.starts_with(".SH") { ".PP" } else { line })?;
        }
    }
    Ok(())
}
