"""The parts of docs/speed.md: its text, its tables and its plot."""
