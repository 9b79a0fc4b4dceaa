"""Reading, checking and aligning the cells that users bring."""
