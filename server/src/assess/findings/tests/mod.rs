mod account;
mod exports;
mod instances;
mod member_stacks;
mod rollout;
mod settings;
mod stack;
