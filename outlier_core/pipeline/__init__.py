"""The stages of a run, each from one frozen value to the next. Start reading at run.py."""
