"""Recognition of the answers that stand for no one choice, such as "Other" and "Undecided"."""

import re
import unicodedata

import polars as pl

from tossup.readers.table import normalize_column_name

# Keys without accents. "Andre", "Anders" and "Blanco" are left out, since they are also names.
_TERMS = (
    # English
    "oth|others?|(all|some|an)others?|other(candidate|party)s?|otherparties|minorparties|rest",
    "someoneelse|somebodyelse|und|undec|undecideds?|unsure|notsure|(dont|donot)know|dk|dkna",
    "no(opinion|answer|preference|response)|refused|neither|none(oftheabove|ofthese)?",
    "(wouldnt|wouldnot|wont|willnot)vote|notvoting|abstain|abstentions?|spoiled",
    # German and Dutch
    "sonst|(sonstige|andere|ubrige)(parteien)?|unentschlossene?|unentschieden|weissnicht",
    "keineangabe|nichtwahler|overigen?|(overige|andere)partijen|weetniet",
    # French, Spanish, Catalan, Portuguese, Italian and Romanian
    "autres?(partis|candidats|listes)?|divers|indecis|nsp|nspp|neseprononcen?t?pas|sansopinion",
    "blancs|nuls|ou?tr[oa]s?(partidos|candidatos)?|altres|indecisos?|nsnc|nsnr|nosabe",
    "no(contesta|responde)|ningun[oa]|abstencion|nenhum|naosabem?",
    "(voto)?(enblanco|embranco|nulo)|(b[lr]anco|nulo)s|b[lr]anco(y|o|e|ou)?nulo",
    "altr[ie](partiti|liste)?|indecisi|nonso|astenuti|altii|altele",
    # Nordic, central and eastern European, and Turkish
    "ovriga|øvrige|andrepartier|andrapartier|vetej|ve[dt]ikke|muut|inn[ei]|niezdecydowani|niewiem",
    "ostatni|egyeb|ostali|diger|karars.z|другие|інші|αλλο",
    # Asian
    "lainnya|その他|其他|기타",
)
_TERM = f"({unicodedata.normalize('NFKD', '|'.join(_TERMS))})"
_RESIDUAL_KEY = re.compile(f"{_TERM}((or|and|ou|et|y|o|e)?{_TERM})*(pct|share)?")


def is_residual(answer: str) -> bool:
    """Return whether an answer, or a combination such as "Other/undecided", is no one choice."""
    key = normalize_column_name(unicodedata.normalize("NFKD", answer))
    return bool(_RESIDUAL_KEY.fullmatch(key))


def list_residuals(answers: pl.DataFrame) -> list[str]:
    """List the values of `answer` that stand for no one choice, by their name or their `party`."""
    non_choices = set(answers.filter(pl.col("party").is_in(["NONE", "UNDECIDED"]))["answer"])
    names = answers["answer"].unique(maintain_order=True)
    return [name for name in names if name in non_choices or is_residual(name)]
