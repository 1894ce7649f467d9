"""The formats that an index records. Keypoints of different versions cannot be compared."""

FEATURES = 2  # raise it whenever the same photo would give other keypoints, or they are stored otherwise
VOCABULARY = 1  # raise it with every new vocabulary.npz
CONTOURS = 1  # raise it whenever the same pixels would give other parts or another model; `add` then renews them
SEGMENTS = 2  # raise it whenever their files are laid out otherwise; they are then made again
