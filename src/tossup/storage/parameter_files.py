"""Files of fitted parameters: the one in the package, and those that `tossup fit` writes."""

import hashlib
import json
import math
import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import date
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np

from tossup.elections.calendar import get_president_party
from tossup.elections.control import SIDE_SIGNS
from tossup.elections.election import get_election_day
from tossup.errors import TossupError
from tossup.model.baseline import PresidentialBaseline
from tossup.model.national_prior import NATIONAL_PRIOR_DF, NationalPrior
from tossup.model.parameter_sets import (
    FittedGroup,
    GroupValues,
    get_default_values,
    list_parameters,
)
from tossup.model.parameter_types import Group, ParameterValues, get_parameter_group
from tossup.storage.atomic import check_writable

SHIPPED_PATH = Path(__file__).parents[1] / "model" / "parameters.json"
_ROOT_KEY = "tossup_parameters_by_year"
# Files of the first format have these. The first two become the national prior. The decay rates
# affected only the fit, and fundraising no longer changes a variance.
_RETIRED_KEYS = ("midterm", "prior_national", "incumbency_fade", "race_fade", "money_race")
# The components that such a file was fitted without.
_ABSENT_IN_FIRST_FORMAT = {
    "prior_close": 0.0,
    "rating_race": 0.0,
    "rating_cycle": 0.0,
    "rating_response": 1.0,
}

JsonObject = dict[str, Any]


@dataclass(frozen=True)
class ElectionParameters:
    """The fits that one election needs.

    Attributes:
        fits: The fit of each of its groups.
        file_hashes: The SHA-256 of the parameter file, by its name.
    """

    fits: Mapping[Group, FittedGroup]
    file_hashes: Mapping[str, str]

    @property
    def values(self) -> GroupValues:
        """Each group's parameter values."""
        return {group: fit.values for group, fit in self.fits.items()}

    @property
    def baseline(self) -> PresidentialBaseline | None:
        """The presidential baseline, where the election has that office."""
        return self.fits["president"].baseline if "president" in self.fits else None

    @property
    def national_prior(self) -> NationalPrior:
        """That of the presidential vote or, in a midterm, of the House vote."""
        return next(fit.national_prior for fit in self.fits.values() if fit.national_prior)

    @property
    def last_election(self) -> int:
        """The year of the latest results behind any fit."""
        return max(fit.last_election for fit in self.fits.values())


def read_parameters(
    source: str | os.PathLike[str] | None, year: int, offices: Sequence[str]
) -> ElectionParameters:
    """Read the parameters of one election.

    Args:
        source: A parameter file, or None for the one in the package.
        year: The year of the election.
        offices: Its offices.

    Returns:
        The fits of those offices' groups.

    Raises:
        TossupError: If the file is unreadable or invalid, or lacks that year.
    """
    path = SHIPPED_PATH if source is None else Path(source).expanduser()
    entries = _read_shipped_entries(path) if source is None else read_entries(path)
    keys = {group: get_entry_key(group, year) for group in map(get_parameter_group, offices)}
    if not set(keys.values()) <= entries.keys():
        raise TossupError(f"{path} has no parameters for {year}. Run `tossup fit --years {year}`.")
    try:
        fits = {group: decode_fit(group, year, entries[key]) for group, key in keys.items()}
    except (KeyError, TypeError, ValueError) as error:
        raise TossupError(
            f"{path} has an invalid entry for {year} ({error!r}). Run `tossup fit` again."
        ) from None
    name = SHIPPED_PATH.name if source is None else str(source)
    return ElectionParameters(fits, {name: hashlib.sha256(path.read_bytes()).hexdigest()})


def get_entry_key(group: Group, year: int) -> str:
    """Get the key of a fit in a parameter file.

    Args:
        group: The fit's group.
        year: The year that it forecasts.

    Returns:
        Such as "2020" or "congress-2020".
    """
    return str(year) if group == "president" else f"congress-{year}"


def encode_fit(fit: FittedGroup) -> JsonObject:
    """Convert a fit to its entry in a parameter file.

    Args:
        fit: The fit.

    Returns:
        An object that `json` can write.
    """
    entry: JsonObject = {"parameters": dict(fit.values.by_key)}
    if baseline := fit.baseline:
        entry["prior"] = {
            "lean": baseline.lean.tolist(),
            "turnout": baseline.turnout.tolist(),
            "traits": baseline.coordinates.tolist(),
            "last_miss": baseline.lagged_error.tolist(),
        }
    if national := fit.national_prior:
        entry["national_prior"] = {"mean": national.mean.tolist(), "scale": national.scale.tolist()}
    return entry | {"last_election": fit.last_election}


def decode_fit(group: Group, year: int, entry: JsonObject) -> FittedGroup:
    """Convert an entry of a parameter file. A parameter that it lacks takes its default.

    Args:
        group: The entry's group.
        year: The year that it forecasts.
        entry: The entry.

    Returns:
        The fit.

    Raises:
        KeyError, TypeError, ValueError: If the entry is invalid.
    """
    defaults = get_default_values(group).by_key
    saved = {key: float(value) for key, value in dict(entry["parameters"]).items()}
    national: NationalPrior | None
    if "national_prior" in entry:
        path = entry["national_prior"]
        national = NationalPrior(np.array(path["mean"], float), np.array(path["scale"], float))
    else:
        national = _migrate_national_prior(year, entry)
    if any(key in saved for key in _RETIRED_KEYS):
        saved = {**_ABSENT_IN_FIRST_FORMAT, **saved}
        saved = {key: value for key, value in saved.items() if key not in _RETIRED_KEYS}
    if unknown := saved.keys() - defaults.keys():
        raise ValueError(f"unknown parameters: {', '.join(sorted(unknown))}")
    for parameter in list_parameters(group):
        lower, upper = parameter.get_bounds()
        if not lower <= saved.get(parameter.key, parameter.default) <= upper:
            raise ValueError(f"{parameter.key} must be from {lower:g} to {upper:g}")
    baseline = _decode_baseline(entry["prior"]) if group == "president" else None
    return FittedGroup(
        ParameterValues({**defaults, **saved}), int(entry["last_election"]), baseline, national
    )


def read_entries(path: Path) -> JsonObject:
    """Read a parameter file without decoding its entries.

    Args:
        path: The file.

    Returns:
        Each entry, by its key.

    Raises:
        TossupError: If the file is unreadable, or is not a parameter file.
    """
    try:
        return dict(json.loads(path.read_bytes())[_ROOT_KEY])
    except OSError as error:
        raise TossupError(f"Cannot read {path}: {error.strerror}. Check the path.") from None
    except (KeyError, TypeError, ValueError):
        raise TossupError(
            f"{path} is not a file that `tossup fit` wrote. Choose another."
        ) from None


@cache
def _read_shipped_entries(path: Path) -> JsonObject:
    """Read the package's file once. The result is shared, and must not be modified."""
    return read_entries(path)


def write_entries(path: Path, entries: JsonObject) -> None:
    """Replace a parameter file atomically, writing one line for each entry.

    Args:
        path: The file.
        entries: Each entry, by its key.

    Raises:
        TossupError: If the file cannot be written.
    """
    lines = ",\n".join(f'"{key}": {json.dumps(entries[key])}' for key in sorted(entries))
    check_writable(path)
    temporary_path = path.with_name(f".{path.name}.{os.getpid()}")
    try:
        temporary_path.write_text(f'{{"{_ROOT_KEY}": {{\n{lines}\n}}}}\n')
        temporary_path.replace(path)
    except OSError as error:
        temporary_path.unlink(missing_ok=True)
        raise TossupError(f"Cannot write {path}: {error.strerror}.") from None


def _migrate_national_prior(year: int, entry: JsonObject) -> NationalPrior | None:
    """Convert the normal prior of an entry that has no daily one, keeping its mean and variance."""
    if prior := entry.get("prior"):
        means, sds = [prior["national"]], [prior["national_sd"]]
        if fundamentals := prior["fundamentals"]:
            published = date.fromisoformat(fundamentals["published"])
            day_count = (get_election_day(year) - published).days + 1
            means = [fundamentals["margin"]] * day_count + means
            sds = [fundamentals["sd"]] * day_count + sds
    elif year % 4:
        sign, values = SIDE_SIGNS[get_president_party(year)], entry["parameters"]
        means, sds = [-sign * values["midterm"]], [values["prior_national"]]
    else:
        return None
    scale_per_sd = math.sqrt((NATIONAL_PRIOR_DF - 2) / NATIONAL_PRIOR_DF)
    return NationalPrior(np.array(means, float), scale_per_sd * np.array(sds, float))


def _decode_baseline(prior: JsonObject) -> PresidentialBaseline:
    return PresidentialBaseline(
        lean=np.array(prior["lean"], dtype=float),
        turnout=np.array(prior["turnout"], dtype=float),
        coordinates=np.array(prior["traits"], dtype=float),
        lagged_error=np.array(prior["last_miss"], dtype=float),
    )
