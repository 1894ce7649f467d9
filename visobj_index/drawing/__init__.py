"""Pictures of results."""

from .overlays import draw_found, draw_match
from .sheets import MAX_ROWS, draw_hits, draw_sheet

__all__ = ["MAX_ROWS", "draw_found", "draw_hits", "draw_match", "draw_sheet"]
