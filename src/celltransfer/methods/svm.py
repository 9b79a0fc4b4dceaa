"""One linear support-vector machine for each type against the rest. Its margins are no probabilities."""

from celltransfer.io.cells import Query, Reference
from celltransfer.methods.contract import Context, Prediction
from celltransfer.methods.linear import Options, scaled_features


def run(reference: Reference, query: Query, options: Options, context: Context) -> Prediction:
    from sklearn.svm import LinearSVC

    training, unlabelled = scaled_features(reference, query, options)
    # The primal solver has no random step, but would still draw a seed from NumPy's global generator.
    classifier = LinearSVC(C=options.c, class_weight="balanced", dual=False, random_state=0)
    return Prediction(labels=classifier.fit(training, reference.labels).predict(unlabelled))
