"""The parameters of each group, and everything that a fit produces for one election year."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache

from tossup.model import parameters
from tossup.model.baseline import PresidentialBaseline
from tossup.model.covariates import COVARIATES
from tossup.model.national_prior import NationalPrior
from tossup.model.parameter_types import Group, Parameter, ParameterValues

GroupValues = Mapping[Group, ParameterValues]
"""The values of each group that an election has."""


@dataclass(frozen=True)
class FittedGroup:
    """The result of fitting one group for one election year.

    Attributes:
        values: The parameter values.
        last_election: The year of the latest results that the fit used.
        baseline: For president, the prior's inputs, so that a forecast needs no download.
        national_prior: For president, and for Congress in a midterm, that of the national vote.
    """

    values: ParameterValues
    last_election: int
    baseline: PresidentialBaseline | None = None
    national_prior: NationalPrior | None = None


@cache
def list_parameters(group: Group) -> tuple[Parameter, ...]:
    """List every parameter that a group has.

    Args:
        group: The group.

    Returns:
        Those of parameters.py and then those of the covariates, each once.
    """
    declared = [parameter for covariate in COVARIATES for parameter in covariate.parameters]
    for constant in reversed(vars(parameters).values()):
        candidates = constant.values() if isinstance(constant, dict) else [constant]
        declared[:0] = [candidate for candidate in candidates if isinstance(candidate, Parameter)]
    return tuple(dict.fromkeys(parameter for parameter in declared if group in parameter.groups))


def get_default_values(group: Group) -> ParameterValues:
    """Get the centres of a group's priors.

    Args:
        group: The group.

    Returns:
        Each parameter at its default.
    """
    return ParameterValues(
        {parameter.key: parameter.default for parameter in list_parameters(group)}
    )
