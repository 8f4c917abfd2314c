"""The finder of tracks in kymographs."""

import linework
from linework import KymographSettings
from napari_linework.results.tracks import KYMOGRAPH_TRACKS
from napari_linework.stacks.finder import Finder, Found, Settings
from napari_linework.stacks.lines import as_lines
from napari_linework.stacks.tiles import PLANES, Part


def _find(part: Part, settings: Settings) -> Found:
    pixels, mask = part.read()
    lines = linework.trace_kymograph(pixels, mask=mask, rgb=part.rgb, **settings)
    return Found(lines.paths, lines.features, lines.settings)


#: Never in tiles, since a track may run through all of a kymograph. Each plane chooses for itself:
#: one channel often shows an edge and the next a spot.
TRACES = Finder(
    KYMOGRAPH_TRACKS,
    KymographSettings,
    _find,
    finish=as_lines,
    tiling=PLANES._replace(whole_pixels=2**62),
)
