"""The `fit` command."""

import os
from collections.abc import Iterable
from functools import partial
from pathlib import Path

import polars as pl
from threadpoolctl import threadpool_limits
from tqdm import tqdm

from tossup.datasets.historical_data import load_historical_data
from tossup.elections.calendar import ELECTION_YEARS
from tossup.errors import TossupError
from tossup.fitting.fit import fit_years
from tossup.fitting.training_data import build_training_cycle
from tossup.storage.parameter_files import (
    encode_fit,
    get_entry_key,
    read_entries,
    write_entries,
)


def fit(
    years: Iterable[int] | None = None, *, out: str | os.PathLike[str] | None = None
) -> pl.DataFrame:
    """Fit each year's parameters on earlier elections.

    Args:
        years: Election years. All by default.
        out: A file to save the fits in, for `forecast(parameters=...)`. Its other years are kept.

    Returns:
        One row for each parameter, and one column for each year.

    Raises:
        TossupError: If a year is not supported, or `out` cannot be written.
    """
    years = sorted(set(years or ELECTION_YEARS))
    if invalid := [year for year in years if year not in ELECTION_YEARS]:
        raise TossupError(
            f"`years` must be even years from {ELECTION_YEARS[0]} to {ELECTION_YEARS[-1]}; "
            f"got {invalid[0]!r}."
        )
    path = None if out is None else Path(out).expanduser()
    if path and not path.parent.is_dir():
        raise TossupError(f"Cannot write `out` {path}: its directory does not exist.")
    existing = read_entries(path) if path and path.exists() else {}

    data = load_historical_data()
    last_year = max(years)
    fit_count = sum(1 + (year % 4 == 0) for year in ELECTION_YEARS if year <= last_year)
    # On matrices this small, one thread is faster than several.
    with threadpool_limits(1):
        all_fits = fit_years(data, partial(build_training_cycle, data), last_year)
        fits = [fit for fit in tqdm(all_fits, "Fit", fit_count, unit="fit") if fit[1] in years]
    fits.sort(key=lambda fit: fit[0], reverse=True)
    if path:
        entries = {get_entry_key(group, year): encode_fit(result) for group, year, result in fits}
        write_entries(path, existing | entries)
    rows = [
        (key if group == "president" else f"{group}.{key}", str(year), value)
        for group, year, result in fits
        for key, value in result.values.by_key.items()
    ]
    table = pl.DataFrame(rows, ["parameter", "year", "value"], orient="row")
    return table.pivot("year", index="parameter", values="value", sort_columns=True)
