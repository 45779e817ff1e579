"""What a column's name suggests."""

import re
import unicodedata
from typing import Literal

Owner = Literal["quantity", "source", "kind", "buyer", "recorder"]
"""What a label says of its rows: what was measured, by which device or of which animal, among
which places or people, who bought, or who typed them in."""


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
_LABEL_ENDINGS = re.compile(r"identifier|tag|collar|fp|zone|.*seq|.+code")
_CHECK_WORDS = _set("qc qa qaqc flag flags qflag qual qualifier checksum")
_STATE_WORDS = _CHECK_WORDS | _set("quality status outlier anomaly error valid visible comment")
_OWNERS: dict[Owner, frozenset[str]] = {
    "quantity": _set(
        "variable parameter param metric series channel indicator measure pollutant symbol ticker "
        "entity register obis analyte determinand characteristic element datatype test"
    ),
    "source": _set(
        "station sensor device site meter mpan machine logger probe node vehicle vessel ship boat "
        "truck bus mmsi imo ptt animal individual bird track trip tag collar deploy deployment "
        "asset host server well buoy turbine inverter species taxon scientific"
    ),
    "kind": _set(
        "store shop plant patient subject user product region city county country location group "
        "family segment visit block plot col lot rep trt treatment gen genotype variety stratum "
        "wave"
    ),
    "buyer": _set("customer client buyer account invoice order"),
    "recorder": _set(
        "enumerator interviewer surveyor observer collector recorder username clerk cashier by"
    ),
}
_OWNER_ENDINGS = _set("id name no nr num code cd number identifier local canonical serial")
_SURVEY_WORDS = _set("enumerator interviewer surveyor respondent submission instance")
_VALUES = _set("value values val reading measurement result state")
_QUANTITIES = _VALUES - {"state"} | _set(
    "amount count total sum price temp temperature rain rainfall precipitation speed level flow "
    "power energy dir direction heading"
)
_TIMES = _set(
    "time timestamp datetime date ts epoch datum zeit fecha created updated unixtime yyyymmdd"
)
CALENDAR = {
    "year": _set("year yr yy yyyy jahr año année"),
    "month": _set("month mo mon mm mnth monat mes mois"),
    "day": _set("day dd dy da tag día jour"),
    "hour": _set("hour hr hh stunde hora heure"),
    "minute": _set("minute min mn mi mm"),
    "second": _set("second sec ss"),
}
DAY_OF_YEAR = _set("doy dayofyear yday jday julianday")
_PERIODS = _set("year month day hour weekday dow week weekend quarter season date time holiday")
_ANGLES = _set(
    "dir direction winddir wdir wd wdf mwd drct heading bearing course cog azimuth orientation "
    "aspect yaw windrichtung"
)
_NO_ANGLES = _set("sd std stdev stddev sigma var change accuracy num numeric count speed")
LONGITUDES = _set("lon lng long longitude")
LATITUDES = _set("lat latitude")


def names_id(name: str) -> bool:
    """Whether whole numbers under this name identify or classify rows."""
    words = words_of(name)
    if not words or name.startswith(("Unnamed: ", "__index_level_")) or "".join(words) in _ID_NAMES:
        return True
    if words in (["no"], ["number"]) or name.endswith("NO"):  # nitric oxide, and a count
        return False
    is_glued = words[-1].endswith("id") and owner_of(words[-1]) is not None
    return (
        is_glued or words[-1] in _ID_ENDINGS or (words[0] in ("id", "is", "has") and len(words) > 1)
    )


def names_label(name: str) -> bool:
    """Whether whole numbers under this name are tags, serial numbers or the results of checks."""
    words = words_of(name) or [""]
    is_numbered = words[-1].endswith("num") and owner_of(name.lower().removesuffix("num"))
    return bool(is_numbered or _LABEL_ENDINGS.fullmatch(words[-1]) or _CHECK_WORDS & set(words))


def names_quality(name: str) -> bool:
    """Whether a few whole numbers under this name grade another column, as `Q_TX` and `QN` do."""
    words = words_of(name)
    return "quality" in words or bool(re.fullmatch(r"(?i)q[nf](_.*)?|q_[a-z]+|.+_q", name))


def names_key(name: str) -> bool:
    return bool({"id", "uuid", "guid", "key"} & set(words_of(name)[-1:]))


def owner_of(name: str) -> Owner | None:
    """Whose rows a label such as `station`, `device_id` or `variable` says they are."""
    words = [word for word in words_of(name) if word not in _OWNER_ENDINGS]
    if not words:
        return "kind" if words_of(name) == ["id"] else None
    stems = {words[-1], re.sub("(id|name|code|cd)$", "", words[-1])}
    if words[-1] in ("type", "key") and len(words) > 1:  # `speciesKey`, but not `sensor_type`
        return "kind" if owner_of(words[-2]) else None
    return next((owner for owner, names in _OWNERS.items() if stems & names), None)


def names_survey(name: str) -> bool:
    return any(word.removesuffix("id") in _SURVEY_WORDS for word in words_of(name))


def names_state(name: str) -> bool:
    """Whether a label says when a reading was taken or how good it is, and not whose it is."""
    words = words_of(name)
    return bool(_STATE_WORDS & {*words} or _PERIODS & {*words[-1:], *words[:1]})


def names_value(name: str) -> bool:
    """Whether this is the one column of a long table that holds all its quantities."""
    return bool(_VALUES & set(words_of(name)))


def names_quantity(name: str) -> bool:
    return bool(_QUANTITIES & set(words_of(name)))


def names_time(name: str) -> bool:
    words = words_of(name)
    return bool(_TIMES & set(words)) or words[-1:] in (["at"], ["t"], ["dt"])


def names_angle(name: str) -> bool:
    words = set(words_of(name))
    is_spread = words & _NO_ANGLES or ("error" in words and "orientation" not in words)
    return bool(words & _ANGLES) and not is_spread


def folded(name: str) -> str:
    """A column's name without its case and spacing."""
    return "".join(unicodedata.normalize("NFKC", name).casefold().replace("_", " ").split())
