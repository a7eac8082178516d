"""A character's bounding box, excluding noise and border artifacts."""

from typing import NamedTuple

import cv2

from ..arrays import GrayImage
from .binarization import INK_THRESHOLD
from .geometry import Box


class _ConnectedComponent(NamedTuple):
    area: int
    box: Box


def find_character_bbox(ink: GrayImage, min_component_side: int) -> Box | None:
    """Return the box of the character's connected components, or None if none has a side of `min_component_side`."""
    mask = cv2.threshold(ink, INK_THRESHOLD, 255, cv2.THRESH_BINARY)[1]
    # On images this small, BBDT is faster than the default algorithm.
    stats = cv2.connectedComponentsWithStatsWithAlgorithm(mask, 8, cv2.CV_16U, cv2.CCL_BBDT)[2]
    components = sorted(
        (_ConnectedComponent(area, Box(x, y, x + w, y + h)) for x, y, w, h, area in stats[1:].tolist()), reverse=True
    )
    if not any(component.box.side >= min_component_side for component in components):
        return None
    return _merge_components(_remove_border_artifacts(components, *ink.shape))


def _merge_components(components: list[_ConnectedComponent]) -> Box:
    """Grow a box from the largest component. The allowed gap increases with area, which excludes distant noise."""
    total_area = sum(component.area for component in components)
    box, remaining = components[0].box, components[1:]
    while remaining:
        unmerged = []
        for component in remaining:
            area_fraction = component.area / total_area
            if area_fraction > 0.2 or box.measure_gap(component.box) <= 2.5 * area_fraction**0.5 * box.side:
                box = box.union(component.box)
            else:
                unmerged.append(component)
        if len(unmerged) == len(remaining):
            break
        remaining = unmerged
    return box


def _remove_border_artifacts(
    components: list[_ConnectedComponent], height: int, width: int
) -> list[_ConnectedComponent]:
    """Drop components on the border (a paper edge, an adjacent character) if the character has a clear margin."""

    def measure_margin(box: Box) -> int:
        return min(box.left, box.top, width - box.right, height - box.bottom)

    interior = [component for component in components if measure_margin(component.box) > 0]
    if len(interior) == len(components) or sum(component.area for component in interior) < 0.75 * sum(
        component.area for component in components
    ):
        return components
    box = _merge_components(interior)
    if measure_margin(box) < 0.1 * box.side:
        return components
    return [
        component
        for component in components
        if measure_margin(component.box) > 0 or box.measure_gap(component.box) < 0.1 * box.side
    ]
