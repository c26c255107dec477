"""A Gaussian belief about some parameters, which wander between cycles and are updated by each.

This is a Kalman filter on the parameters, with a Laplace approximation for each update. A
parameter that one cycle measures well follows the latest cycle. One that a cycle measures once,
such as the size of an error that all races share, averages many cycles and stays uncertain.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np
from scipy import special

from tossup.model.parameter_types import Constraint, Parameter, ParameterValues
from tossup.stats.arrays import FloatArray

Bijection = tuple[Callable[[float], float], Callable[[float], float]]
# To and from the unconstrained scale.
_BIJECTIONS: Mapping[Constraint, Bijection] = {
    "scale": (np.log, np.exp),
    "positive": (np.log, np.exp),
    "real": (float, float),
    "unit_interval": (special.logit, special.expit),
}
# A parameter's change over two years, as a fraction of its prior standard deviation.
WANDER_SD = 0.2
_TANGENT_STEP = 1e-7  # in prior standard deviations
_MAX_STEP = 1.5  # likewise
_TOLERANCE = 0.05  # nats; the step that is expected to gain less is the last
_MAX_EVALUATIONS = 40


@dataclass(frozen=True)
class Evaluation:
    """One cycle's log likelihood, and its response to some small changes of the parameters.

    Attributes:
        log_likelihood: The value.
        differential: Its first-order change for each, shape (n_changes,).
        information: The average information matrix of those changes (Gilmour, Thompson and
            Cullis, 1995), shape (n_changes, n_changes).
    """

    log_likelihood: float
    differential: FloatArray
    information: FloatArray


Evaluator = Callable[[ParameterValues, Sequence[ParameterValues]], Evaluation]
"""Evaluates a cycle at some values, and differentiates towards each of some nearby values."""


@dataclass(frozen=True)
class Belief:
    """A normal distribution of some parameters, in prior standard deviations from the defaults.

    Attributes:
        parameters: The parameters.
        mean: Shape (n_parameters,).
        covariance: Shape (n_parameters, n_parameters).
    """

    parameters: tuple[Parameter, ...]
    mean: FloatArray
    covariance: FloatArray

    @classmethod
    def from_prior(cls, parameters: Sequence[Parameter]) -> "Belief":
        """Start from the declared priors.

        Args:
            parameters: The parameters.

        Returns:
            The belief before any cycle.
        """
        return cls(tuple(parameters), np.zeros(len(parameters)), np.eye(len(parameters)))

    def advance(self) -> "Belief":
        """Let two years pass, under an autoregression whose stationary distribution is the prior.

        Returns:
            The wider belief. No trend is extrapolated.
        """
        retained = 1 - WANDER_SD**2
        covariance = retained * self.covariance + WANDER_SD**2 * np.eye(len(self.mean))
        return replace(self, mean=np.sqrt(retained) * self.mean, covariance=covariance)

    def update(self, evaluate: Evaluator, values: ParameterValues) -> "Belief":
        """Condition on one cycle, by Newton's method with step halving.

        Args:
            evaluate: Evaluates the cycle.
            values: The values of the other parameters.

        Returns:
            The Laplace approximation of the posterior.
        """
        prior_precision = np.linalg.inv(self.covariance)
        tangents = _TANGENT_STEP * np.eye(len(self.mean))
        point, step, best_loss = self.mean, np.zeros(len(self.mean)), np.inf
        precision = prior_precision
        for _ in range(_MAX_EVALUATIONS):
            trial = point + step
            nearby = [values.update(self._constrain(trial + tangent)) for tangent in tangents]
            cycle = evaluate(values.update(self._constrain(trial)), nearby)
            prior_gradient = prior_precision @ (trial - self.mean)
            loss = float((trial - self.mean) @ prior_gradient) / 2 - cycle.log_likelihood
            if loss > best_loss:
                step = step / 2
                continue
            point, best_loss = trial, loss
            gradient = cycle.differential / _TANGENT_STEP - prior_gradient
            precision = prior_precision + cycle.information / _TANGENT_STEP**2
            step = np.linalg.solve(precision, gradient)
            if gradient @ step / 2 < _TOLERANCE:
                point = point + step
                break
            step *= min(1, _MAX_STEP / np.abs(step).max())
        return replace(self, mean=point, covariance=np.linalg.inv(precision))

    def get_mode(self) -> dict[Parameter, float]:
        """Get each parameter's central value.

        Returns:
            The values.
        """
        return self._constrain(self.mean)

    def compute_predictive_values(self) -> dict[Parameter, float]:
        """Compute the values to forecast with: each scale's root mean square, and other modes.

        Returns:
            The values. A log-normal scale with log-variance v is exp(v) times its median.
        """
        widening = [q.prior_sd * (q.constraint == "scale") for q in self.parameters]
        return self._constrain(self.mean + self.covariance.diagonal() * widening)

    def _constrain(self, z_scores: FloatArray) -> dict[Parameter, float]:
        values = {}
        for parameter, z_score in zip(self.parameters, z_scores.tolist(), strict=True):
            unconstrain, constrain = _BIJECTIONS[parameter.constraint]
            centre = unconstrain(parameter.default)
            values[parameter] = float(constrain(centre + z_score * parameter.prior_sd))
        return values
