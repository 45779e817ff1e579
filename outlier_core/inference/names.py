"""What a column's name suggests."""

import re
import unicodedata


def words_of(name: str) -> list[str]:
    """`pickupLat_2` gives pickup, lat and 2."""
    return re.findall(r"[^\W\d_]+|\d+", re.sub(r"(?<=[a-z]{2})(?=[A-Z])", " ", name).lower())


def _set(words: str) -> frozenset[str]:
    return frozenset(words.split())


_ID_ENDINGS = _set(
    "id ids uid uuid guid key code cd nr no number zip zipcode postcode phone serial sku ean isbn "
    "mmsi imo ptt fips version flag flags qc qa status type category class label"
)
_ID_NAMES = _set(
    "index idx row rowid rownames rownum record recno seq sequence quality tz timezone utcoffset "
    "year yr month day hour minute weekday week quarter dayofweek dayofyear doy dow"
)
_ENTITIES = _set(
    "station sensor device site meter machine logger probe node vehicle vessel ship boat truck bus "
    "animal track trip tag deploy individual store shop plant asset host server patient subject "
    "user customer product well buoy turbine inverter region city country location group"
)
_SERIES = _set("variable parameter metric series channel indicator measure pollutant symbol ticker")
_QUANTITIES = _set(
    "value values val reading measurement amount count total sum price temp temperature rain "
    "rainfall precipitation speed level flow power energy dir direction heading"
)
_TIMES = _set("time timestamp datetime date ts epoch datum zeit fecha created updated unixtime")
_ANGLES = _set("dir direction winddir wdir wd heading bearing course cog azimuth windrichtung")
_SPREADS = _set("sd std stdev stddev sigma var error change")
LONGITUDES = _set("lon lng long longitude")
LATITUDES = _set("lat latitude")


def names_id(name: str) -> bool:
    """Whether whole numbers under this name identify or classify rows."""
    words = words_of(name)
    if not words or name.startswith(("Unnamed: ", "__index_level_")) or "".join(words) in _ID_NAMES:
        return True
    if words in (["no"], ["number"]) or name.endswith("NO"):  # nitric oxide, and a count
        return False
    glued = words[-1].removesuffix("id") in _ENTITIES and words[-1].endswith("id")
    return glued or words[-1] in _ID_ENDINGS or (words[0] in ("id", "is", "has") and len(words) > 1)


def names_key(name: str) -> bool:
    return bool({"id", "uuid", "guid", "key"} & set(words_of(name)[-1:]))


def names_entity(name: str) -> bool:
    """Whether the name says whose readings a row holds: `station`, `device_id`, `variable`."""
    words = [w for w in words_of(name) if w not in ("id", "name", "no", "nr", "code", "number")]
    if not words:
        return words_of(name) == ["id"]
    return words[-1].removesuffix("id") in _ENTITIES | _SERIES or words[-1] in (
        "mmsi",
        "imo",
        "ptt",
    )


def names_quantity(name: str) -> bool:
    return bool(_QUANTITIES & set(words_of(name)))


def names_time(name: str) -> bool:
    words = words_of(name)
    return bool(_TIMES & set(words)) or words[-1:] in (["at"], ["t"], ["dt"])


def names_angle(name: str) -> bool:
    words = set(words_of(name))
    return bool(words & _ANGLES) and not words & _SPREADS


def folded(name: str) -> str:
    """A column's name without its case and spacing."""
    return "".join(unicodedata.normalize("NFKC", name).casefold().replace("_", " ").split())
