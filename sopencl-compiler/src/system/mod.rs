pub mod accelerator;
pub mod card;
pub mod peak;
