"""The tyre models, and the reader of tyre property files. `tyre.py` chooses between them."""
