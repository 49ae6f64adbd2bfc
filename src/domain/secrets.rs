//! Recognises secrets, and the files and variables that hold them.
