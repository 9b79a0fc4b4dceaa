"""The list of methods. It imports only the standard library, since the workflow reads it while parsing."""

import shutil
from dataclasses import dataclass
from importlib import import_module
from importlib.util import find_spec
from types import ModuleType
from typing import Any, Literal

from celltransfer.errors import MethodUnavailable, unknown_name

DEFAULT_METHOD = "recast"
SPATIAL = ("spatial",)
PATIENT = ("patient",)


@dataclass(frozen=True)
class Method:
    """What the command line, the workflow and the report know about a method."""

    name: str
    title: str
    module: str  # below celltransfer.methods
    origin: Literal["own", "official", "port", "re-implementation", "control", "user"]
    citation: str
    tasks: tuple[str, ...] = SPATIAL + PATIENT  # the pairs that it is benchmarked on
    paper: Literal["spcast", "scadaptanno"] | None = None  # whose benchmark it belongs to
    environment: str = "core"  # envs/<environment>.yaml
    packages: tuple[str, ...] = ()  # modules to be installed beyond celltransfer's own
    programs: tuple[str, ...] = ()
    needs_counts: bool = False
    needs_coordinates: bool = False
    random: bool = True
    gpu: bool = False
    extras: tuple[str, ...] = ()  # of "embedding", "markers" and "reconstruction"
    trainable: bool = False
    cost: float = 2  # rough core-seconds per thousand query cells; orders jobs and estimates a run's length

    def load(self) -> ModuleType:
        return import_module(f"celltransfer.methods.{self.module}")

    def check_installed(self) -> None:
        missing = [package for package in self.packages if find_spec(package) is None]
        missing += [program for program in self.programs if shutil.which(program) is None]
        if missing:
            raise MethodUnavailable(
                f"{self.name} needs {', '.join(missing)}, which is not installed. Run the workflow with --use-conda, "
                f"or install what envs/{self.environment}.yaml lists."
            )


# fmt: off
_ENTRIES = (
    Method("recast", "recast", "recast", "own", "This project", needs_counts=True, cost=0.5),
    Method("spcast", "SpCAST", "spcast", "re-implementation",
           "SpCAST: Decoding spatial transcriptomics at single-cell resolution with fast and interpretable analysis; "
           "github.com/sijimochou/SpCAST",
           paper="spcast", gpu=True, extras=("embedding", "markers", "reconstruction"), trainable=True, cost=0.03),
    Method("scadaptanno", "scAdaptAnno", "scadaptanno", "re-implementation",
           "Cao, Zeng, You and Huang (2026); github.com/ChrisOliver2345/scAdaptAnno",
           paper="scadaptanno", gpu=True, extras=("embedding",), trainable=True, cost=0.4),

    Method("cell2location", "cell2location", "wrapped.cell2location", "official", "Kleshchevnikov et al. (2022)",
           SPATIAL, "spcast", "baselines", ("cell2location",), needs_counts=True, gpu=True, cost=2000),
    Method("spann", "SPANN", "wrapped.spann", "official", "Yuan et al. (2024)",
           SPATIAL, "spcast", "baselines", ("spann",), needs_coordinates=True, gpu=True, cost=100),
    Method("spatialid", "Spatial-ID", "wrapped.spatialid", "official", "Shen et al. (2022), as rewritten by STOmics",
           SPATIAL, "spcast", "baselines", ("spatialid",), needs_coordinates=True, gpu=True, cost=70),
    Method("tangram", "Tangram", "wrapped.tangram", "official", "Biancalani et al. (2021)",
           SPATIAL, "spcast", "baselines", ("tangram",), gpu=True, cost=20),
    Method("stem", "STEM", "wrapped.stem", "official", "Hao et al. (2024)",
           SPATIAL, "spcast", "baselines", ("STEM",), needs_coordinates=True, gpu=True, cost=130),
    Method("spatialscope", "SpatialScope", "rewritten.spatialscope", "re-implementation", "Wan et al. (2023)",
           SPATIAL, "spcast", needs_counts=True, needs_coordinates=True, cost=0.6),

    Method("singler", "SingleR", "wrapped.singler", "official", "Aran et al. (2019)",
           paper="scadaptanno", environment="baselines", packages=("singler",), random=False, cost=3),
    Method("seurat", "Seurat", "wrapped.seurat", "official", "Stuart et al. (2019)",
           paper="scadaptanno", environment="seurat", programs=("Rscript",), random=False, cost=10),
    Method("markercount", "MarkerCount", "wrapped.markercount", "official", "Kim, Lee, Kang and Yoon (2022)",
           PATIENT, "scadaptanno", "baselines", ("MarkerCount",), needs_counts=True, random=False, cost=2.5),
    Method("singlecellnet", "singleCellNet", "rewritten.singlecellnet", "re-implementation", "Tan and Cahan (2019)",
           PATIENT, "scadaptanno", cost=1.6),
    Method("scmap", "scmap-cell", "rewritten.scmap", "re-implementation", "Kiselev, Yiu and Hemberg (2018)",
           PATIENT, "scadaptanno", cost=0.6),
    Method("chetah", "CHETAH", "rewritten.chetah", "re-implementation", "de Kanter et al. (2019)",
           PATIENT, "scadaptanno", random=False, cost=0.7),
    Method("scibet", "sciBet", "rewritten.scibet", "re-implementation", "Li et al. (2020)",
           PATIENT, "scadaptanno", random=False, cost=0.2),
    Method("sclearn", "scLearn", "rewritten.sclearn", "re-implementation", "Duan et al. (2020)",
           PATIENT, "scadaptanno", cost=0.2),
    Method("scclassify", "scClassify", "rewritten.scclassify", "re-implementation", "Lin et al. (2020)",
           PATIENT, "scadaptanno", random=False, cost=0.9),

    Method("tacco", "TACCO", "wrapped.tacco", "official", "Mages et al. (2023)",
           environment="baselines", packages=("tacco",), needs_counts=True, random=False, cost=2),
    Method("rctd", "RCTD", "wrapped.rctd", "port", "Cable et al. (2022); rctd-py by Paul Gueguen",
           SPATIAL, environment="baselines", packages=("rctd",), needs_counts=True, random=False, gpu=True, cost=15),
    Method("celltypist", "CellTypist", "wrapped.celltypist", "official", "Domínguez Conde et al. (2022)",
           environment="baselines", packages=("celltypist",), random=False, cost=4),
    Method("scanvi", "scANVI", "wrapped.scanvi", "official", "Xu et al. (2021)",
           environment="baselines", packages=("scvi",), needs_counts=True, gpu=True, cost=80),
    Method("logistic", "Logistic regression", "logistic", "official", "scikit-learn; Pedregosa et al. (2011)",
           random=False, cost=0.5),
    Method("svm", "Linear SVM", "svm", "official", "scikit-learn; Pedregosa et al. (2011)", random=False, cost=1),

    Method("majority", "Majority type", "majority", "control", "This project", random=False, cost=0.01),
    Method("random", "Random type", "random_type", "control", "This project", cost=0.01),
)
# fmt: on

METHODS = {entry.name: entry for entry in _ENTRIES}


def find_method(name: str) -> Method:
    """The entry with this name, in any letter case."""
    try:
        return METHODS[str(name).strip().lower()]
    except KeyError:
        raise unknown_name("method", name, METHODS) from None


def command_method(name: str, settings: dict[str, Any]) -> Method:
    """The entry for a user's own program, from its lines under `custom_methods` in the workflow's config."""
    flags = {key: value for key, value in settings.items() if key not in ("command", "environment")}
    return Method(name, name, "command", "user", "Defined in the config", environment="user", cost=10, **flags)
