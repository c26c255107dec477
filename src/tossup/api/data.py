"""The `data` command."""

from collections.abc import Sequence

import polars as pl

from tossup.datasets.catalog import CATALOG
from tossup.datasets.downloads import build_url, fetch_catalog_file, get_local_path, get_status
from tossup.errors import TossupError


def data(names: Sequence[str] = (), *, download: bool = False) -> pl.DataFrame:
    """List the catalog's public files, and verify each against its pinned hash.

    Args:
        names: Catalog names. The default is all of them.
        download: Whether to first download the files that are missing or corrupt.

    Returns:
        One row for each file: `name`, `status` ("ok", "missing" or "damaged"), `credit`,
        `licence`, the local `path`, the URL as `address`, and `sha256`.

    Raises:
        TossupError: If a name is not in the catalog, or a download fails.
    """
    names = [names] if isinstance(names, str) else names or list(CATALOG)
    for name in names:
        if name not in CATALOG:
            raise TossupError(
                f"The catalog has no {name!r}. `names` must be among: {', '.join(CATALOG)}."
            )
    rows = []
    for name in names:
        if download:
            fetch_catalog_file(name)
        entry = CATALOG[name]
        rows.append(
            {
                "name": name,
                "status": get_status(entry),
                "credit": entry.credit,
                "licence": entry.licence,
                "path": str(get_local_path(entry)),
                "address": build_url(entry),
                "sha256": entry.sha256,
            }
        )
    return pl.DataFrame(rows)
