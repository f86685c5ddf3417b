"""The processes of a running controller, and how people reach and audit it."""
