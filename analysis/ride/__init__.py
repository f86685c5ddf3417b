"""The ride report: one pass over a recording, and the page that shows what it found."""
