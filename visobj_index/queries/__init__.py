"""Questions to the index. None adds the image that it is asked about."""
