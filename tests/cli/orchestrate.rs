//! Plans, prompts, skills and routing.
