"""Running a corpus: loading it, playing each case, and replaying one."""
