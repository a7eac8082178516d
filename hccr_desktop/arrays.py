"""Array types that the packages share."""

import numpy as np
from numpy.typing import NDArray

type GrayImage = NDArray[np.uint8]
type Float32Array = NDArray[np.float32]
type Float64Array = NDArray[np.float64]
type Int64Array = NDArray[np.int64]
