"""Steps C and D: from fragments to prototypes, and from prototypes to objects."""
