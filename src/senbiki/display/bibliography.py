"""The works that a methods paragraph may cite, by the words that cite them."""

WORKS = {
    "Beaton & Tukey 1974": (
        "The fitting of power series, meaning polynomials, illustrated on band-spectroscopic "
        "data. Technometrics 16, 147–185."
    ),
    "Efron 1979": (
        "Bootstrap methods: another look at the jackknife. The Annals of Statistics 7, 1–26."
    ),
    "Fisher 1921": (
        "On the “probable error” of a coefficient of correlation deduced from a small sample. "
        "Metron 1, 3–32."
    ),
    "Fisher 1936": (
        "The use of multiple measurements in taxonomic problems. Annals of Eugenics 7, 179–188."
    ),
    "Hoerl & Kennard 1970": (
        "Ridge regression: biased estimation for nonorthogonal problems. Technometrics 12, 55–67."
    ),
    "Hoki & Kaneko 2014": (
        "Large-scale optimization for evaluation functions with minimax search. Journal of "
        "Artificial Intelligence Research 49, 527–568."
    ),
    "Huber 1964": (
        "Robust estimation of a location parameter. The Annals of Mathematical Statistics 35, "
        "73–101."
    ),
    "MacKinnon & White 1985": (
        "Some heteroskedasticity-consistent covariance matrix estimators with improved finite "
        "sample properties. Journal of Econometrics 29, 305–325."
    ),
    "Marquardt 1963": (
        "An algorithm for least-squares estimation of nonlinear parameters. Journal of the "
        "Society for Industrial and Applied Mathematics 11, 431–441."
    ),
    "McFadden 1974": (
        "Conditional logit analysis of qualitative choice behavior. In Frontiers in Econometrics, "
        "105–142. Academic Press."
    ),
    "Nakamura & Tsuchiya 2019": (
        "Multimodality of the univariate probability distribution and clustering criterion. "
        "Proceedings of the Research Institute of Sapporo Gakuin University 6, 1–6."
    ),
    "Schwarz 1978": ("Estimating the dimension of a model. The Annals of Statistics 6, 461–464."),
    "Sen 1968": (
        "Estimates of the regression coefficient based on Kendall’s tau. Journal of the American "
        "Statistical Association 63, 1379–1389."
    ),
    "Simes 1986": (
        "An improved Bonferroni procedure for multiple tests of significance. Biometrika 73, "
        "751–754."
    ),
    "Tibshirani 1996": (
        "Regression shrinkage and selection via the lasso. Journal of the Royal Statistical "
        "Society B 58, 267–288."
    ),
    "Tibshirani, Walther & Hastie 2001": (
        "Estimating the number of clusters in a data set via the gap statistic. Journal of the "
        "Royal Statistical Society B 63, 411–423."
    ),
    "Zou & Hastie 2005": (
        "Regularization and variable selection via the elastic net. Journal of the Royal "
        "Statistical Society B 67, 301–320."
    ),
}
