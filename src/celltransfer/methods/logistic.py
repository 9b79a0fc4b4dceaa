"""Multinomial logistic regression."""

from celltransfer.io.cells import Query, Reference
from celltransfer.methods.contract import Context, Prediction
from celltransfer.methods.linear import Options, scaled_features


def run(reference: Reference, query: Query, options: Options, context: Context) -> Prediction:
    from sklearn.linear_model import LogisticRegression

    training, unlabelled = scaled_features(reference, query, options)
    classifier = LogisticRegression(C=options.c, class_weight="balanced", max_iter=1000).fit(training, reference.labels)
    return Prediction.from_probabilities(classifier.predict_proba(unlabelled))
