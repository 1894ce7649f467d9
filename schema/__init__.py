"""Numbered SQL migrations. Never edit or rename one that has been released."""
