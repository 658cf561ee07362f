"""One module an algorithm, each a scikit-learn estimator. `clustering.algorithms` lists them."""
