//! What earlier versions wrote and offered is still read and offered.
