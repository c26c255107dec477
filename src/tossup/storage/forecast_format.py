"""The file names and keys of a saved forecast. docs/output.md describes the format.

Every key is written out here, so that renaming an attribute cannot change the format.
"""

import json
import re
import zipfile
from collections.abc import Mapping
from concurrent.futures import ThreadPoolExecutor
from datetime import date
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

import tossup
from tossup.elections.control import Chamber
from tossup.errors import TossupError
from tossup.forecasts.attribution import Attribution
from tossup.forecasts.forecast import Forecast, VicePresident
from tossup.forecasts.history import FilterUpdates
from tossup.readers.table import suppress_panic_output
from tossup.stats.student_t import StudentT
from tossup.storage.atomic import write_csv
from tossup.storage.forecast_notes import decode_notes, encode_audiences

FORMAT_VERSION = 1
MAX_TABLE_NAME_LENGTH = 100
_HISTORY_DECIMALS = 6
_TABLE_NAME_PATTERN = re.compile(rf"[A-Za-z0-9_-]{{1,{MAX_TABLE_NAME_LENGTH}}}")
_WINDOWS_DEVICE_PATTERN = re.compile(r"con|prn|aux|nul|(com|lpt)[0-9]", re.IGNORECASE)
_CORRUPTION_ERRORS = (
    OSError,
    EOFError,
    KeyError,
    TypeError,
    ValueError,
    zipfile.BadZipFile,
    pl.exceptions.PolarsError,
    pl.exceptions.PanicException,
)


def is_safe_table_name(name: object) -> bool:
    """Return whether a model's table can be saved under a name on every platform.

    Args:
        name: The name, which may come from a user's model or an edited summary.json.

    Returns:
        True for ASCII letters, digits, "_" and "-", other than a Windows device name.
    """
    return (
        isinstance(name, str)
        and _TABLE_NAME_PATTERN.fullmatch(name) is not None
        and _WINDOWS_DEVICE_PATTERN.fullmatch(name) is None
    )


def get_table_files(name: str) -> tuple[str, str]:
    """Get the files of one of a model's tables.

    Args:
        name: A name for which `is_safe_table_name` is true.

    Returns:
        The paths of the CSV file and of its typed Parquet copy, relative to the directory.
    """
    return f"tables/{name}.csv", f"model/table-{name}.parquet"


def write_forecast(forecast: Forecast, directory: Path) -> None:
    """Write every file of a forecast except the report.

    Args:
        forecast: A forecast whose table names are safe.
        directory: An empty directory.
    """
    (directory / "model").mkdir()
    # The largest files are written by libraries that release the GIL.
    with ThreadPoolExecutor(1) as pool:
        large_files = pool.submit(_write_large_files, forecast, directory)
        _write_small_files(forecast, directory)
    large_files.result()


def _write_large_files(forecast: Forecast, directory: Path) -> None:
    # Random numbers do not compress, and trying would take longer than drawing them.
    forecast.draws.write_parquet(
        directory / "draws.parquet", compression="uncompressed", statistics=False
    )
    np.savez(directory / "model/arrays.npz", **_encode_arrays(forecast))
    if forecast.updates is not None:
        # Decimals are formatted twice as fast as floats of a fixed precision.
        decimals = pl.col(pl.Float64).cast(pl.Decimal(scale=_HISTORY_DECIMALS), strict=False)
        forecast.history.lazy().with_columns(decimals).sink_csv(directory / "history.csv")


def _write_small_files(forecast: Forecast, directory: Path) -> None:
    _write_table(forecast.races, directory, "races.csv", "model/races.parquet")
    _write_table(forecast.polls, directory, "polls.csv", "model/polls.parquet")
    for name, table in forecast.tables.items():
        (directory / "tables").mkdir(exist_ok=True)
        _write_table(table, directory, *get_table_files(name))
    forecast.pivots.write_csv(directory / "pivots.csv")
    if forecast.auxiliary_draws is not None:
        forecast.national_draws.write_parquet(directory / "national_draws.parquet")
    if (attribution := forecast.attribution) is not None:
        attribution.prior.write_parquet(directory / "model/prior.parquet")
        attribution.observations.write_parquet(directory / "model/observations.parquet")
        attribution.neighbours.write_parquet(directory / "model/neighbours.parquet")
    if forecast.roster is not None:
        forecast.roster.write_parquet(directory / "model/roster.parquet")
    (directory / "model/parameters.json").write_text(json.dumps(forecast.parameters))
    summary = json.dumps(_encode_summary(forecast), indent=2, default=str)
    (directory / "summary.json").write_text(summary + "\n")


def read_summary(directory: Path, *, advice: str) -> dict[str, Any]:
    """Read summary.json, and check its format version.

    Args:
        directory: The forecast directory.
        advice: The sentence that ends the error if `directory` is not a forecast directory.

    Returns:
        The summary. Only "format" and "tossup" have been checked.

    Raises:
        TossupError: If the directory has no summary written by tossup, or has a newer format.
    """
    try:
        summary: dict[str, Any] = json.loads((directory / "summary.json").read_bytes())
        release, is_newer = summary["tossup"], summary["format"] > FORMAT_VERSION
    except (OSError, KeyError, TypeError, ValueError):
        raise TossupError(f"{directory} is not a forecast directory. {advice}") from None
    if is_newer:
        raise TossupError(
            f"{directory} has format {summary['format']}, from tossup {release}, and this version "
            f"supports formats up to {FORMAT_VERSION}. Upgrade tossup."
        )
    return summary


def read_forecast(directory: Path, *, with_draws: bool = True) -> Forecast:
    """Read a forecast from its files.

    Args:
        directory: The forecast directory.
        with_draws: If False, `Forecast.draws` has its columns and no rows.

    Returns:
        The forecast.

    Raises:
        TossupError: If `directory` is not a forecast directory, has a newer format or is corrupt.
    """
    summary = read_summary(directory, advice="Pass a directory that `tossup forecast` wrote.")
    try:
        return _decode_forecast(directory, summary, with_draws=with_draws)
    except _CORRUPTION_ERRORS as error:
        raise TossupError(
            f"{directory} is corrupt or incomplete ({error}). Run the forecast again."
        ) from None


def _write_table(table: pl.DataFrame, directory: Path, csv_file: str, parquet_file: str) -> None:
    """Write a table twice. Only the Parquet copy is read, so a spreadsheet may edit the CSV."""
    write_csv(table, directory / csv_file)
    table.write_parquet(directory / parquet_file)


@suppress_panic_output()
def _read_parquet(path: Path, max_rows: int | None = None) -> pl.DataFrame:
    """Read one file, even if its path has glob characters."""
    return pl.read_parquet(path, n_rows=max_rows, glob=False)


def _encode_summary(forecast: Forecast) -> dict[str, Any]:
    return {
        "format": FORMAT_VERSION,
        "tossup": tossup.__version__,
        "draws": forecast.draws.height,
        "election": forecast.election,
        "model": forecast.model,
        "seed": forecast.seed,
        "inputs": forecast.inputs,
        "last_election": forecast.last_election,
        "national_votes": forecast.national_votes,
        "settings": forecast.settings,
        "figures": forecast.figures,
        "conditions": forecast.conditions,
        "effective_draws": forecast.effective_draws,
        "shift": forecast.shift,
        "assumptions": forecast.assumptions,
        "created": forecast.created,
        "as_of": forecast.as_of,
        "newest_poll": forecast.newest_poll,
        "polls_used": forecast.polls_used,
        "polls_dropped": forecast.polls_dropped,
        "control": forecast.control,
        "national": forecast.national,
        "scenarios": forecast.scenarios,
        "notes": forecast.notes,
        "note_audiences": encode_audiences(forecast.notes),
        "chambers": {
            office: _encode_chamber(chamber) for office, chamber in forecast.chambers.items()
        },
        "tables": list(forecast.tables),
        "joint_control": forecast.joint_control.to_dicts(),
    }


def _encode_chamber(chamber: Chamber) -> dict[str, Any]:
    return {
        "dem_holdovers": chamber.dem_holdovers,
        "rep_holdovers": chamber.rep_holdovers,
        "tie_break": chamber.tie_break,
    }


def _encode_arrays(forecast: Forecast) -> dict[str, Any]:
    arrays: dict[str, Any] = {}
    if (distribution := forecast.distribution) is not None:
        arrays["mean"] = distribution.mean
        arrays["covariance"] = distribution.covariance
        arrays["df"] = distribution.df
        arrays["mix"] = distribution.aggregation
        arrays["fixed"] = distribution.offset
    if (updates := forecast.updates) is not None:
        arrays["day"] = updates.date_ordinals
        arrays["gain"] = updates.gain
        arrays["surprise"] = updates.standardized_innovation
        arrays["since"] = updates.start_date.toordinal()
        arrays["unseen"] = updates.late_break_loadings
        adjustments = {
            "mean_offsets": updates.mean_offsets,
            "national_loadings": updates.national_loadings,
            "national_variance_change": updates.national_variance_change,
        }
        arrays |= {key: values for key, values in adjustments.items() if values.any()}
    if forecast.attribution is not None:
        arrays["weight"] = forecast.attribution.weight
    if forecast.vice_president is not None:
        arrays["electors"] = forecast.vice_president.electors
        arrays["winners"] = forecast.vice_president.winners
    if forecast.auxiliary_draws is not None:
        arrays["auxiliary_draws"] = forecast.auxiliary_draws
    return arrays


def _decode_forecast(directory: Path, summary: Mapping[str, Any], *, with_draws: bool) -> Forecast:
    with (directory / "model/arrays.npz").open("rb") as file, np.load(file) as archive:
        arrays = dict(archive)
    roster_path = directory / "model/roster.parquet"
    return Forecast(
        election=summary["election"],
        as_of=date.fromisoformat(summary["as_of"]),
        model=summary["model"],
        seed=summary["seed"],
        last_election=summary["last_election"],
        races=_read_parquet(directory / "model/races.parquet"),
        national_votes=summary["national_votes"],
        draws=_read_parquet(directory / "draws.parquet", None if with_draws else 0),
        polls=_read_parquet(directory / "model/polls.parquet"),
        distribution=_decode_distribution(arrays),
        updates=_decode_updates(arrays),
        attribution=_read_attribution(directory, arrays),
        roster=_read_parquet(roster_path) if roster_path.exists() else None,
        chambers={office: _decode_chamber(entry) for office, entry in summary["chambers"].items()},
        vice_president=_decode_vice_president(arrays),
        parameters=json.loads((directory / "model/parameters.json").read_bytes()),
        inputs=summary["inputs"],
        notes=decode_notes(summary),
        settings=summary["settings"],
        figures=summary["figures"],
        tables={name: _read_model_table(directory, name) for name in summary["tables"]},
        conditions=summary["conditions"],
        effective_draws=summary["effective_draws"],
        auxiliary_draws=arrays.get("auxiliary_draws"),
        shift=summary.get("shift", 0.0),
        assumptions=summary.get("assumptions", {}),
        created=_read_creation_date(directory, summary),
    )


def _read_creation_date(directory: Path, summary: Mapping[str, Any]) -> date:
    """Read `created`, or for a directory saved without it, the date of its summary file."""
    if "created" in summary:
        return date.fromisoformat(summary["created"])
    return date.fromtimestamp((directory / "summary.json").stat().st_mtime)


def _decode_chamber(entry: Mapping[str, Any]) -> Chamber:
    return Chamber(
        dem_holdovers=entry["dem_holdovers"],
        rep_holdovers=entry["rep_holdovers"],
        tie_break=entry["tie_break"],
    )


def _decode_distribution(arrays: Mapping[str, Any]) -> StudentT | None:
    if "mean" not in arrays:
        return None
    return StudentT(
        mean=arrays["mean"],
        covariance=arrays["covariance"],
        df=float(arrays["df"]),
        aggregation=arrays["mix"],
        offset=arrays["fixed"],
    )


def _decode_updates(arrays: Mapping[str, Any]) -> FilterUpdates | None:
    if "gain" not in arrays:
        return None
    return FilterUpdates(
        date_ordinals=arrays["day"],
        gain=arrays["gain"],
        standardized_innovation=arrays["surprise"],
        start_date=date.fromordinal(arrays["since"]),
        late_break_loadings=arrays["unseen"],
        # Each of these is omitted where it is all zeros.
        mean_offsets=arrays.get("mean_offsets", 0 * arrays["unseen"]),
        national_loadings=arrays.get("national_loadings", 0 * arrays["unseen"]),
        national_variance_change=arrays.get("national_variance_change", 0 * arrays["unseen"][:, 0]),
    )


def _decode_vice_president(arrays: Mapping[str, Any]) -> VicePresident | None:
    if "electors" not in arrays:
        return None
    return VicePresident(electors=arrays["electors"], winners=arrays["winners"])


def _read_attribution(directory: Path, arrays: Mapping[str, Any]) -> Attribution | None:
    if "weight" not in arrays:
        return None
    return Attribution(
        prior=_read_parquet(directory / "model/prior.parquet"),
        observations=_read_parquet(directory / "model/observations.parquet"),
        weight=arrays["weight"],
        neighbours=_read_parquet(directory / "model/neighbours.parquet"),
    )


def _read_model_table(directory: Path, name: str) -> pl.DataFrame:
    if not is_safe_table_name(name):
        raise ValueError(f"summary.json lists the invalid table name {name!r}")
    _, parquet_file = get_table_files(name)
    return _read_parquet(directory / parquet_file)
