"""Files on disk: finding photos and turning them into pixels."""
