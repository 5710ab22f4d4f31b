//! Finds the project's files that an import names.

use crate::project::Project;
use crate::prompt::FileId;

pub struct Resolver<'a> {
    project: &'a Project,
}

impl<'a> Resolver<'a> {
    pub fn new(project: &'a Project) -> Self {
        Self { project }
    }

    /// The files of `module`, as `from` writes it. None for a package from outside the project.
    pub fn resolve(&self, _from: FileId, module: &str) -> Vec<FileId> {
        self.project.files.find(&(module.replace('.', "/") + ".py")).into_iter().collect()
    }
}
