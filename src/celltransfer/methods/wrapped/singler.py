"""SingleR: Spearman correlation with reference cells on marker genes, then fine-tuning among the close types."""

from celltransfer.io.cells import Query, Reference
from celltransfer.methods.contract import Context, NoOptions, Prediction
from celltransfer.methods.preprocessing import log_normalise
from celltransfer.methods.wrapped.calling import contained, thread_count
from celltransfer.methods.wrapped.handover import numbered, type_indices, type_names


def run(reference: Reference, query: Query, options: NoOptions, context: Context) -> Prediction:
    genes = list(numbered("G", len(reference.genes)))
    with contained():
        import singler

        result = singler.annotate_single(
            log_normalise(query.counts).T,
            log_normalise(reference.counts).T,
            list(type_names(reference)[reference.labels]),
            test_features=genes,
            ref_features=genes,
            num_threads=thread_count(),
        )
    return Prediction(labels=type_indices(result.column("best"), reference))
