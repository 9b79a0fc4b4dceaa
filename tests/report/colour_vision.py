"""How far apart colours look, with and without a colour vision deficiency."""

import numpy as np
from matplotlib.colors import to_rgba_array

# Linear RGB as seen with normal vision, protanopia, deuteranopia and tritanopia (Machado et al. 2009).
VISIONS = np.array(
    [
        np.eye(3),
        [[0.152, 1.053, -0.205], [0.115, 0.786, 0.099], [-0.004, -0.048, 1.052]],
        [[0.367, 0.861, -0.228], [0.280, 0.673, 0.047], [-0.012, 0.043, 0.969]],
        [[1.256, -0.077, -0.179], [-0.078, 0.931, 0.148], [0.005, 0.691, 0.304]],
    ]
)
TO_CONES = np.array([[0.4122, 0.5363, 0.0514], [0.2119, 0.6807, 0.1074], [0.0883, 0.2817, 0.6300]])
TO_OKLAB = np.array([[0.2105, 0.7936, -0.0041], [1.9780, -2.4286, 0.4506], [0.0259, 0.7828, -0.8087]])


def oklab(colours):
    """Visions × colours × 3."""
    rgb = to_rgba_array(colours)[:, :3]
    linear = np.where(rgb < 0.04045, rgb / 12.92, ((rgb + 0.055) / 1.055) ** 2.4)
    seen = np.clip(linear @ VISIONS.transpose(0, 2, 1), 0, 1)
    return np.cbrt(seen @ TO_CONES.T) @ TO_OKLAB.T


def smallest_distance(colours):
    """Between the two most similar colours, for the viewer who finds them most similar. 0.02 is just noticeable."""
    points = oklab(colours)
    first, second = np.triu_indices(len(colours), 1)
    return np.linalg.norm(points[:, first] - points[:, second], axis=-1).min()
