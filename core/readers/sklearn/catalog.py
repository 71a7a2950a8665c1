"""The allow-list: each ported class, with its module and the options that are understood."""

NEWEST = (1, 10)  # a later release may add options; they are refused until they are listed here

_MLP = (
    "activation alpha batch_size beta_1 beta_2 early_stopping epsilon hidden_layer_sizes "
    "learning_rate learning_rate_init loss max_fun max_iter momentum n_iter_no_change "
    "nesterovs_momentum power_t random_state shuffle solver tol validation_fraction verbose "
    "warm_start"
)
_SVD = "n_components n_oversamples power_iteration_normalizer random_state tol"
_ENCODER = "categories dtype handle_unknown max_categories min_frequency"
_JOINED = "n_jobs transformer_weights verbose verbose_feature_names_out"
_OPTIONS = {
    "neural_network": {"MLPClassifier": _MLP, "MLPRegressor": _MLP},
    "multioutput": {"MultiOutputRegressor": "estimator n_jobs"},
    "pipeline": {
        "Pipeline": "memory steps transform_input verbose",
        "FeatureUnion": f"{_JOINED} transformer_list",
    },
    "compose": {
        "ColumnTransformer": f"{_JOINED} remainder sparse_threshold transformers",
        "TransformedTargetRegressor": "check_inverse func inverse_func regressor transformer",
    },
    "preprocessing": {
        "StandardScaler": "copy with_mean with_std",
        "MinMaxScaler": "clip copy feature_range",
        "MaxAbsScaler": "clip copy",
        "RobustScaler": "copy quantile_range unit_variance with_centering with_scaling",
        "Normalizer": "copy norm",
        "Binarizer": "copy threshold",
        "PowerTransformer": "copy method standardize",
        "QuantileTransformer": "copy ignore_implicit_zeros n_quantiles output_distribution "
        "random_state subsample",
        "PolynomialFeatures": "degree include_bias interaction_only order",
        "FunctionTransformer": "accept_sparse check_inverse feature_names_out func inv_kw_args "
        "inverse_func kw_args validate",
        "OneHotEncoder": f"{_ENCODER} drop feature_name_combiner sparse_output",
        "OrdinalEncoder": f"{_ENCODER} encoded_missing_value unknown_value",
        "Imputer": "",  # removed in 0.22
    },
    "impute": {
        "SimpleImputer": "add_indicator copy fill_value keep_empty_features missing_values "
        "strategy",
        "MissingIndicator": "error_on_new features missing_values sparse",
    },
    "decomposition": {
        "PCA": f"{_SVD} copy iterated_power svd_solver whiten",
        "IncrementalPCA": "batch_size copy n_components whiten",
        "TruncatedSVD": f"{_SVD} algorithm n_iter",
    },
    "feature_selection": {
        "SelectKBest": "k score_func",
        "SelectPercentile": "percentile score_func",
        "SelectFpr": "alpha score_func",
        "SelectFdr": "alpha score_func",
        "SelectFwe": "alpha score_func",
        "GenericUnivariateSelect": "mode param score_func",
        "VarianceThreshold": "threshold",
        "RFE": "estimator importance_getter n_features_to_select step verbose",
        "RFECV": "cv estimator importance_getter min_features_to_select n_jobs scoring step "
        "verbose",
        "SequentialFeatureSelector": "cv direction estimator n_features_to_select n_jobs "
        "scoring tol",
        "SelectFromModel": "estimator importance_getter max_features norm_order prefit threshold",
    },
}
MODULES = {kind: f"sklearn.{module}" for module, kinds in _OPTIONS.items() for kind in kinds}
SELECTORS = tuple(_OPTIONS["feature_selection"])
OPTIONS = {kind: names.split() for kinds in _OPTIONS.values() for kind, names in kinds.items()}

# These only hand `predict` or `transform` on to the estimator in this attribute.
WRAPPERS = {
    "GridSearchCV": "best_estimator_",
    "RandomizedSearchCV": "best_estimator_",
    "HalvingGridSearchCV": "best_estimator_",
    "HalvingRandomSearchCV": "best_estimator_",
    "BayesSearchCV": "best_estimator_",
    "FrozenEstimator": "estimator",
}
