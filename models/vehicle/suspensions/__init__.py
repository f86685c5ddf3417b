"""From hardpoints to bodies and joints: the templates, and mechanisms written out in full."""
