//! `reason.similar`, `impact`, `timeline` and `counterfactual`.
