//! What requests cost, by time and by tenant.

use std::collections::BTreeMap;
use std::ops::AddAssign;

use rustc_hash::FxHashMap;

use super::index::Principal;
use super::log::Micros;
use crate::provider::Charge;

#[derive(Clone, Copy, Debug, Default)]
pub struct Account {
    pub requests: usize,
    pub simulated: Charge,
    /// The requests that have the provider's counts, those counts, and the simulation of the same.
    pub observed_requests: usize,
    pub observed: Charge,
    pub simulated_of_observed: Charge,
    /// The provider's counts where they hold for the model that is played, and else the simulation.
    pub overall: Charge,
}

#[derive(Clone, Default)]
pub struct Ledger {
    /// By the start of a span of time.
    pub times: BTreeMap<Micros, Account>,
    /// Each with the source and line of its first request.
    pub tenants: FxHashMap<Principal, (Account, (u32, u32))>,
}

impl Account {
    /// One request. It `is_swapped` if it is played on another model than it was sent to.
    pub fn new(simulated: Charge, observed: Option<Charge>, is_swapped: bool) -> Self {
        Self {
            requests: 1,
            simulated,
            observed_requests: observed.iter().len(),
            observed: observed.unwrap_or_default(),
            simulated_of_observed: observed.map(|_| simulated).unwrap_or_default(),
            overall: observed.filter(|_| !is_swapped).unwrap_or(simulated),
        }
    }
}

impl AddAssign for Account {
    fn add_assign(&mut self, other: Self) {
        self.requests += other.requests;
        self.simulated += other.simulated;
        self.observed_requests += other.observed_requests;
        self.observed += other.observed;
        self.simulated_of_observed += other.simulated_of_observed;
        self.overall += other.overall;
    }
}

impl Ledger {
    pub fn add(
        &mut self,
        span: Micros,
        tenant: Option<Principal>,
        place: (u32, u32),
        cost: Account,
    ) {
        *self.times.entry(span).or_default() += cost;
        if let Some(tenant) = tenant {
            let (account, first) =
                self.tenants.entry(tenant).or_insert((Account::default(), place));
            *account += cost;
            *first = place.min(*first);
        }
    }

    pub fn total(&self) -> Account {
        let mut total = Account::default();
        self.times.values().for_each(|&account| total += account);
        total
    }
}
