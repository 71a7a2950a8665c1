"""Small fitted models that cover each step and option, with samples for them."""

import numpy as np
import pandas as pd
import scipy.special
from sklearn import compose, decomposition, ensemble, impute, linear_model, multioutput, pipeline
from sklearn import feature_selection as fs
from sklearn import model_selection as ms
from sklearn import preprocessing as pp
from sklearn.neural_network import MLPClassifier, MLPRegressor

_random = np.random.RandomState(0)
X = _random.normal(size=(120, 7)) * [1, 10, 0.1, 1, 5, 1, 2] + [0, 50, 0, -3, 0, 0, 1]
Y = X[:, 0] + X[:, 1] / 20 + X[:, 4] / 9 + 5
CLASSES = np.digitize(Y, np.percentile(Y, [33, 66]))
NAMES = list("abcdefg")
DATA = {
    "plain": X,
    "positive": abs(X) + 0.1,
    "tied": np.round(X),
    "constant": np.where(np.arange(7) == 2, 4.0, X),
    "zeros": X * (np.arange(120) % 9 > 0)[:, None],
    "holes": np.where(_random.rand(120, 7) < [0.2, 0, 0.2, 1, 0, 0.1, 0], np.nan, X),
    "codes": np.column_stack([_random.choice([2, 5, 9], 120), CLASSES % 2, X[:, 2:]]),
    "frame": pd.DataFrame(X, columns=NAMES),
}
DATA["unseen"] = DATA["codes"] + (np.arange(120) == 110)[:, None]
DATA["code holes"] = np.where(
    np.isnan(DATA["holes"][:, :1]) & (np.arange(7) == 0), np.nan, DATA["codes"]
)


def classifier(**options):
    return MLPClassifier(
        **{"hidden_layer_sizes": (6,), "max_iter": 3, "random_state": 0, **options}
    )


def regressor(**options):
    return MLPRegressor(hidden_layer_sizes=(6, 4), max_iter=3, random_state=0, **options)


def by_column(*parts, **options):
    named = [(f"part{at}", *part) for at, part in enumerate(parts)]
    return compose.ColumnTransformer(named, **options)


def encoded(encoder):
    return by_column((encoder, [0, 1]), remainder=pp.StandardScaler())


def from_model(kind, **options):
    return fs.SelectFromModel(kind(random_state=0), **options)


def chain(*steps):
    return pipeline.Pipeline([(f"step{at}", step) for at, step in enumerate(steps)])


TRANSFORMERS = {
    "standard": ("constant", lambda: pp.StandardScaler()),
    "standard without mean": ("plain", lambda: pp.StandardScaler(with_mean=False)),
    "standard without std": ("plain", lambda: pp.StandardScaler(with_std=False)),
    "min-max": ("constant", lambda: pp.MinMaxScaler((-2, 3))),
    "min-max clipped": ("plain", lambda: pp.MinMaxScaler((-2, 3), clip=True)),
    "max-abs": ("plain", lambda: pp.MaxAbsScaler()),
    "max-abs clipped": ("plain", lambda: pp.MaxAbsScaler(clip=True)),
    "robust": ("constant", lambda: pp.RobustScaler()),
    "robust uncentred": ("plain", lambda: pp.RobustScaler(with_centering=False)),
    "robust unscaled": ("plain", lambda: pp.RobustScaler(with_scaling=False)),
    "l1": ("zeros", lambda: pp.Normalizer("l1")),
    "l2": ("zeros", lambda: pp.Normalizer()),
    "max": ("plain", lambda: chain(pp.StandardScaler(), pp.Normalizer("max"))),
    "binarizer": ("tied", lambda: pp.Binarizer(threshold=1)),
    "yeo-johnson": ("plain", lambda: chain(pp.RobustScaler(), pp.PowerTransformer())),
    "box-cox": ("positive", lambda: pp.PowerTransformer("box-cox", standardize=False)),
    "quantile": ("plain", lambda: pp.QuantileTransformer(n_quantiles=37)),
    "quantile with ties": ("tied", lambda: pp.QuantileTransformer(n_quantiles=64)),
    "quantile normal": (
        "tied",
        lambda: pp.QuantileTransformer(n_quantiles=50, output_distribution="normal"),
    ),
    "pca": ("plain", lambda: decomposition.PCA(4)),
    "pca whitened": ("plain", lambda: decomposition.PCA(4, whiten=True)),
    "incremental pca": ("plain", lambda: decomposition.IncrementalPCA(3, whiten=True)),
    "svd": ("plain", lambda: decomposition.TruncatedSVD(3)),
    "polynomial": ("plain", lambda: chain(pp.MaxAbsScaler(), pp.PolynomialFeatures(3))),
    "interactions": ("plain", lambda: pp.PolynomialFeatures(interaction_only=True)),
    "degree range": ("plain", lambda: pp.PolynomialFeatures((2, 2), include_bias=False)),
    "log1p": ("positive", lambda: pp.FunctionTransformer(np.log1p)),
    "log10": ("positive", lambda: pp.FunctionTransformer(np.log10)),
    "expit": ("plain", lambda: pp.FunctionTransformer(scipy.special.expit)),
    "imputer": ("holes", lambda: impute.SimpleImputer(strategy="median")),
    "imputer of constants": (
        "holes",
        lambda: impute.SimpleImputer(strategy="constant", fill_value=3),
    ),
    "imputer keeping all": ("holes", lambda: impute.SimpleImputer(keep_empty_features=True)),
    "imputer with indicator": ("holes", lambda: impute.SimpleImputer(add_indicator=True)),
    "imputer with idle indicator": ("plain", lambda: impute.SimpleImputer(add_indicator=True)),
    "imputer of zeros": ("zeros", lambda: impute.SimpleImputer(missing_values=0)),
    "indicator": ("holes", lambda: impute.MissingIndicator()),
    "k best": ("constant", lambda: fs.SelectKBest(k=3)),
    "all best": ("plain", lambda: fs.SelectKBest(k="all")),
    "percentile": ("plain", lambda: fs.SelectPercentile(percentile=50)),
    "fpr": ("plain", lambda: fs.SelectFpr(alpha=0.4)),
    "fdr": ("plain", lambda: fs.SelectFdr()),
    "fwe": ("plain", lambda: fs.SelectFwe()),
    "generic": ("plain", lambda: fs.GenericUnivariateSelect(mode="k_best", param=2)),
    "variance": ("constant", lambda: fs.VarianceThreshold()),
    "rfe": ("plain", lambda: fs.RFE(linear_model.Ridge(), n_features_to_select=3)),
    "rfecv": ("plain", lambda: fs.RFECV(linear_model.Ridge(), cv=2)),
    "sequential": (
        "plain",
        lambda: fs.SequentialFeatureSelector(linear_model.Ridge(), n_features_to_select=2, cv=2),
    ),
    "lasso": ("plain", lambda: fs.SelectFromModel(linear_model.Lasso(0.05))),
    "elastic": ("plain", lambda: fs.SelectFromModel(linear_model.ElasticNet(0.05, l1_ratio=1))),
    "logistic": ("plain", lambda: from_model(linear_model.LogisticRegression, max_features=2)),
    "forest": ("plain", lambda: from_model(ensemble.ExtraTreesClassifier, threshold="median")),
    "boosting": (
        "plain",
        lambda: from_model(ensemble.GradientBoostingRegressor, threshold="0.1*mean"),
    ),
    "one-hot": ("codes", lambda: encoded(pp.OneHotEncoder())),
    "one-hot dropping": ("codes", lambda: encoded(pp.OneHotEncoder(drop="if_binary"))),
    "one-hot ignoring": ("unseen", lambda: encoded(pp.OneHotEncoder(handle_unknown="ignore"))),
    "one-hot of nan": ("code holes", lambda: encoded(pp.OneHotEncoder(drop="first"))),
    "ordinal": ("codes", lambda: encoded(pp.OrdinalEncoder())),
    "ordinal of nan": ("code holes", lambda: encoded(pp.OrdinalEncoder(encoded_missing_value=-2))),
    "ordinal of unseen": (
        "unseen",
        lambda: encoded(pp.OrdinalEncoder(handle_unknown="use_encoded_value", unknown_value=-1)),
    ),
    "columns by position": (
        "plain",
        lambda: by_column(
            (pp.StandardScaler(), [5, -1, 0]),
            ("drop", [1]),
            (pp.MinMaxScaler(), slice(2, 4)),
            (pp.RobustScaler(), []),
            ("passthrough", np.arange(7) == 2),
            remainder="passthrough",
            transformer_weights={"part0": 0.5},
        ),
    ),
    "columns by name": (
        "frame",
        lambda: by_column(
            (chain(impute.SimpleImputer(), pp.StandardScaler()), ["f", "a"]),
            (pp.MinMaxScaler(), slice("b", "c")),
            (pp.RobustScaler(), pd.Index(["g"])),
            remainder="passthrough",
        ),
    ),
    "columns by rule": (
        "frame",
        lambda: by_column((pp.StandardScaler(), compose.make_column_selector("[bdg]"))),
    ),
    "pandas between steps": (
        "frame",
        lambda: chain(pp.StandardScaler(), by_column((pp.MinMaxScaler(), ["e", "b"]))).set_output(
            transform="pandas"
        ),
    ),
    "union": (
        "plain",
        lambda: pipeline.FeatureUnion(
            [("pca", decomposition.PCA(2)), ("none", "drop"), ("best", fs.SelectKBest(k=2))],
            transformer_weights={"best": 0.1},
        ),
    ),
    "skipped": ("frame", lambda: chain("passthrough", pp.StandardScaler(), None, pp.Normalizer())),
}


def target(**options):
    model = chain(pp.StandardScaler(), regressor())
    return compose.TransformedTargetRegressor(model, check_inverse=False, **options)


MODELS = {
    "binary": (CLASSES > 0, lambda: classifier(activation="tanh")),
    "text labels": (np.array(['"é"', "b", "a"], object)[CLASSES], classifier),
    "gaps in labels": (np.array([0, 2, 5])[CLASSES], lambda: classifier(solver="lbfgs")),
    "multilabel": (np.eye(3, dtype=int)[CLASSES], lambda: classifier(activation="logistic")),
    "early stopping": (CLASSES, lambda: classifier(early_stopping=True, activation="identity")),
    "regressor": (Y, regressor),
    "two targets": (X[:, :2], regressor),
    "poisson": (abs(Y), lambda: chain(pp.StandardScaler(), regressor(loss="poisson"))),
    "one model a target": (X[:, :3], lambda: multioutput.MultiOutputRegressor(regressor())),
    "grid search": (CLASSES, lambda: ms.GridSearchCV(classifier(), {"alpha": [1, 2]}, cv=2)),
    "search in a pipeline": (
        Y,
        lambda: chain(
            pp.StandardScaler(),
            ms.RandomizedSearchCV(regressor(), {"alpha": [1, 2]}, n_iter=2, cv=2),
        ),
    ),
    "log target": (Y, lambda: target(func=np.log1p, inverse_func=np.expm1)),
    "plain target": (Y, target),
    "scaled targets": (
        X[:, :3],
        lambda: target(transformer=chain(pp.MinMaxScaler(), pp.RobustScaler())),
    ),
    "projected targets": (X[:, :3], lambda: target(transformer=decomposition.PCA(2, whiten=True))),
    "yeo-johnson target": (Y - 7, lambda: target(transformer=pp.PowerTransformer())),
    "box-cox target": (Y, lambda: target(transformer=pp.PowerTransformer("box-cox"))),
    "uniform target": (Y, lambda: target(transformer=pp.QuantileTransformer(n_quantiles=20))),
    "normal target": (
        Y,
        lambda: target(
            transformer=pp.QuantileTransformer(n_quantiles=20, output_distribution="normal")
        ),
    ),
}


def fitted(name):
    """The model, all samples (it was fitted on the first 80 only), and its outputs for them."""
    if name in MODELS:
        x, (y, make) = X, MODELS[name]
        model = make()
    else:
        data, make = TRANSFORMERS[name]
        x, y = DATA[data], CLASSES
        model = chain(make(), pp.MaxAbsScaler(), classifier(activation="tanh"))
    model.fit(x[:80], y[:80])
    outputs = getattr(model, "predict_proba", model.predict)(x)
    return model, np.asarray(x), outputs.reshape(len(x), -1)
