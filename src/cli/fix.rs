//! The options of `check` that change files.

use super::shared;
use crate::base::Span;
use crate::base::wording::{clean, counted};
use crate::check::Checked;
use crate::files::Files;
use crate::fix::{self, Fixed, Options, patch};
use crate::report::Output;

#[derive(clap::Args)]
#[command(group = clap::ArgGroup::new("fixing").multiple(true).conflicts_with("write_baseline"))]
pub struct Fixing {
    /// Apply the safe fixes, which sort what has no fixed order
    #[arg(long, group = "fixing")]
    fix: bool,
    /// Also move text and write markers in templates and requests, which can change answers
    #[arg(long, requires = "fixing")]
    unsafe_fixes: bool,
    /// Print the fixes as a patch in place of the findings, and write nothing
    #[arg(long, group = "fixing")]
    pub diff: bool,
}

impl Fixing {
    /// Fixes the findings, and says whether any file changed on disk.
    pub fn apply(&self, checked: &mut Checked, model: Option<&str>) -> anyhow::Result<bool> {
        if !self.fix && !self.diff {
            return Ok(false);
        }
        let options = Options { unsafe_fixes: self.unsafe_fixes, model };
        let fixed = fix::run(&mut checked.project, &checked.findings, options);
        if self.diff {
            print_patch(&checked.project.files, &fixed)?;
        } else {
            fix::write::all(&checked.project, &fixed)?;
        }
        shared::remark(&self.remarks(&checked.project.files, &fixed));
        Ok(!self.diff && !fixed.originals.is_empty())
    }

    fn remarks(&self, files: &Files, fixed: &Fixed) -> String {
        let place = |span: Span| {
            format!("{}:{}", files.shown(span.file), files.position(span.file, span.start).line)
        };
        let mut lines = Vec::new();
        for (finding, reason) in &fixed.declined {
            lines.push(format!(
                "{}: {} is not fixed: {reason}.",
                place(finding.primary.span),
                finding.rule
            ));
            lines.push(format!("  By hand: {}.", finding.advice));
        }
        lines.extend(fixed.to_send.iter().map(|&span| {
            format!(
                "{}: have your code send a breakpoint here; declaring it only tells prefixlint.",
                place(span)
            )
        }));
        let verb = if self.diff { "The patch fixes" } else { "Fixed" };
        lines.push(match fixed.cleared {
            0 => "Nothing was fixed.".to_owned(),
            count => format!(
                "{verb} {} in {}.",
                counted(count, "finding"),
                counted(fixed.originals.len(), "file")
            ),
        });
        if fixed.need_unsafe > 0 {
            lines.push(format!(
                "`--unsafe-fixes` would try to move text for {}.",
                counted(fixed.need_unsafe, "finding")
            ));
        }
        lines.iter().map(|line| clean(line) + "\n").collect()
    }
}

fn print_patch(files: &Files, fixed: &Fixed) -> anyhow::Result<()> {
    for (&file, original) in &fixed.originals {
        match patch::of(files, file, original) {
            // A patch must be exact, but a terminal must not act on what a file holds.
            Ok(patch) if shared::prints_to_terminal() => {
                shared::print(Output::Text(
                    patch.lines().map(|line| clean(line) + "\n").collect(),
                ))?;
            }
            Ok(patch) => shared::print(Output::Text(patch))?,
            Err(why) => shared::remark(
                &(clean(&format!("Left out {}: {why}. `--fix` can change it.", files.shown(file)))
                    + "\n"),
            ),
        }
    }
    Ok(())
}
