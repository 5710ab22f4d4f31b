//! How many markers the requests of each function in `fixtures/markers` can carry.
//!
//! A comment `markers: 3` or `markers: any` stands on the line that names the function. The count is a
//! lower bound, and where it falls short the comment gives the true number too.

use std::collections::BTreeMap;

use prefixlint::model::{CountedMarker, Repeats};
use prefixlint::project::Project;

use crate::fixtures::Case;

const ANY: u64 = u32::MAX as u64;

/// The most that markers which do not exclude each other add up to.
fn fullest(markers: &[&CountedMarker]) -> u64 {
    let Some((first, rest)) = markers.split_first() else { return 0 };
    let times = if let Repeats::AtMost(times) = first.times { times.into() } else { ANY };
    let beside: Vec<_> = rest.iter().copied().filter(|it| !it.excludes(first)).collect();
    (times + fullest(&beside)).max(fullest(rest)).min(ANY)
}

#[test]
fn every_function_has_the_count_that_it_states() {
    let mut faults = Vec::new();
    for case in Case::group("markers") {
        let project = Project::in_memory(case.files.iter().map(|(path, text)| (&**path, &**text)));
        let mut found = BTreeMap::new();
        for prompt in project.facts().prompts.iter().filter(|it| !it.counted.is_empty()) {
            let most = found.entry(prompt.symbol.clone()).or_default();
            *most = fullest(&prompt.counted.iter().collect::<Vec<_>>()).max(*most);
        }
        found.retain(|_, count| *count > 0);
        let lines = case.files.iter().flat_map(|(_, text)| text.lines());
        let stated = lines.filter_map(|line| {
            let (code, count) = line.split_once("markers: ")?;
            let name = code
                .split_once(['(', '='])
                .map_or("", |it| it.0.split_whitespace().last().unwrap());
            Some((name.to_owned(), count.split(' ').next()?.parse().unwrap_or(ANY)))
        });
        let stated: BTreeMap<_, _> = stated.collect();
        assert!(!stated.is_empty(), "{} states no count", case.location.display());
        let stated: BTreeMap<_, _> = stated.into_iter().filter(|it| it.1 > 0).collect();
        if found != stated {
            faults.push(format!("{}: found {found:?}, stated {stated:?}", case.location.display()));
        }
    }
    assert!(faults.is_empty(), "\n{}", faults.join("\n"));
}
