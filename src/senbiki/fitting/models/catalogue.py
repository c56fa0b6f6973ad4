"""What can be asked for by name. This module loads nothing, so that `--help` can list it."""

CURVES = {
    "exponential": "amplitude*exp(-x/tau) + offset",
    "biexponential": "amplitude1*exp(-x/tau1) + amplitude2*exp(-x/tau2) + offset",
    "gaussian": "amplitude*exp(-(x - center)^2/(2*sigma^2)) + offset",
    "lorentzian": "amplitude/(1 + ((x - center)/gamma)^2) + offset",
    "power": "amplitude*x^exponent",
    "logarithm": "slope*log(x) + intercept",
    "sigmoid": "left + (right - left)/(1 + exp(-(x - midpoint)/width))",
    "hill": "left + (right - left)/(1 + (midpoint/x)^hill)",
    "logistic": "hill if x is a series of dilutions, and otherwise sigmoid",
    "michaelis-menten": "vmax*x/(km + x)",
    "sine": "amplitude*sin(2*pi*frequency*x + phase) + offset",
    "damped-sine": "amplitude*exp(-x/tau)*sin(2*pi*frequency*x + phase) + offset",
}
LOSSES = ("squares", "huber", "tukey", "theil-sen")
ERRORS = ("model", "sandwich", "bootstrap")
PENALTIES = ("ridge", "lasso", "elastic-net")
