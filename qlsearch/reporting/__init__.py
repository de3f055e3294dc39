"""Analyses of plans and studies, and the page that shows a study."""
