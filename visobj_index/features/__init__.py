"""Affine-covariant regions and their RootSIFT descriptors. Arrays in, arrays out."""
