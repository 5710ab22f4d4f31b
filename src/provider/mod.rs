//! Providers' cache rules, models' limits and prices, request shapes and token counts.

pub mod request;
