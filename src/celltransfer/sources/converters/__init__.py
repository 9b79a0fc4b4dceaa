"""One function per source layout. Each returns the cells with the source's own labels."""

from collections.abc import Callable

from anndata import AnnData

from celltransfer.sources.converters import breast, hypothalamus, lung, prefrontal_cortex, tisch, visual_cortex
from celltransfer.sources.converters.common import Conversion

CONVERTERS: dict[str, Callable[[Conversion], AnnData]] = {
    "seqfish": visual_cortex.seqfish,
    "allen_visp": visual_cortex.allen_visp,
    "merfish": hypothalamus.merfish,
    "moffitt_scrna": hypothalamus.moffitt_scrna,
    "cosmx": lung.cosmx,
    "lambrechts": lung.lambrechts,
    "slidetags": prefrontal_cortex.slidetags,
    "herring": prefrontal_cortex.herring,
    "mouse_pfc": prefrontal_cortex.mouse_pfc,
    "xenium": breast.xenium,
    "scffpe": breast.scffpe,
    "tisch": tisch.tisch,
}
