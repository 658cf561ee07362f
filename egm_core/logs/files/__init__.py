"""Files of every form, as tables of cells."""
