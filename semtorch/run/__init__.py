"""train(), load() and the run folder: the one place that joins the steps."""
