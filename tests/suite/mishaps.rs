//! What goes wrong around a run: a full disk, an interrupt, and any number of threads.

use crate::common::{Run, command, repository};

#[test]
fn output_is_the_same_on_one_thread_and_on_many() {
    let commands: [&[&str]; 3] = [
        &["check", "--format", "sarif", "--notes", "caches", "markers", "formats"],
        &["plan", "--format", "json", "formats"],
        &["replay", "--format", "html", "replay/support.jsonl"],
    ];
    for arguments in commands {
        let [one, many] = ["1", "7"].map(|threads| {
            let mut command = command(&repository("fixtures"));
            Run::of(command.args(arguments).env("RAYON_NUM_THREADS", threads)).stdout
        });
        assert!(one.len() > 1000 && one == many, "{arguments:?}");
    }
}

#[cfg(unix)]
mod while_writing {
    use std::process::{Command, Stdio};

    use rustix::process::{Pid, Signal, kill_process};

    use crate::common::{Run, Sandbox, command};

    const UNSORTED: &str = "system_prompt = 'You are a guide to ' + ', '.join({'a', 'b'})\n";

    fn project(files: usize) -> Sandbox {
        let sandbox = Sandbox::new(&[]);
        (0..files).for_each(|number| sandbox.write(&format!("app/{number}.py"), UNSORTED));
        sandbox
    }

    fn entries(sandbox: &Sandbox) -> usize {
        sandbox.path("app").read_dir().unwrap().count()
    }

    /// A limit on the size of files fails a write just as a full disk does.
    fn run_without_room(sandbox: &Sandbox, arguments: &[&str]) -> Run {
        let script = ["-c", r#"trap "" XFSZ; ulimit -f 0; exec "$@""#, "sh"];
        let mut shell = Command::new("sh");
        shell.args(script).arg(env!("CARGO_BIN_EXE_prefixlint")).args(arguments);
        Run::of(shell.current_dir(sandbox.path("")))
    }

    #[test]
    fn a_full_disk_loses_no_file() {
        let sandbox = project(2);
        let run = run_without_room(&sandbox, &["check", "--fix"]);
        assert!(run.code == 2 && run.stderr.contains("no file was changed"), "{run:?}");
        assert_eq!((entries(&sandbox), sandbox.read("app/0.py").as_str()), (2, UNSORTED));

        let record = ["check", "--write-baseline", "app/accepted"];
        assert_eq!((run_without_room(&sandbox, &record).code, entries(&sandbox)), (2, 2));
        assert_eq!(sandbox.run(&record).code, 0);
        let baseline = sandbox.read("app/accepted");
        assert_eq!(run_without_room(&sandbox, &record).code, 2);
        assert_eq!((entries(&sandbox), sandbox.read("app/accepted")), (3, baseline));
    }

    #[test]
    fn an_interrupt_leaves_no_copy_and_fixes_all_or_nothing() {
        const FILES: usize = 100;
        let sandbox = project(FILES);
        let mut fix = command(&sandbox.path(""));
        fix.args(["check", "--fix"]).stdout(Stdio::null()).stderr(Stdio::null());
        let mut child = fix.spawn().unwrap();
        while child.try_wait().unwrap().is_none() {
            if entries(&sandbox) > FILES {
                kill_process(Pid::from_child(&child), Signal::INT).unwrap();
                break;
            }
        }
        child.wait().unwrap();
        let is_old = |number: &usize| sandbox.read(&format!("app/{number}.py")) == UNSORTED;
        assert_eq!(entries(&sandbox), FILES);
        assert!([0, FILES].contains(&(0..FILES).filter(is_old).count()));
    }
}
